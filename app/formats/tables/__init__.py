"""The formats that pyarrow reads. Importing it is slow, so nothing here is loaded until needed."""

import pyarrow as pa

# A worker is one core's worth of work.
pa.set_cpu_count(1)
pa.set_io_thread_count(1)
# Otherwise a SIGTERM during a read would cancel a request that the server means to finish.
pa.enable_signal_handlers(False)
