"""JSON, read and written a block at a time, with no Python object for each number.

Working in blocks keeps the text in the processor's cache, bounds the memory that an odd body can
take, and gives the event loop its turn between blocks.
"""
