"""The formats that pyarrow reads. Importing it is slow, so nothing here is loaded until needed."""
