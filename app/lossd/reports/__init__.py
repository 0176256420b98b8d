"""The report engine. A report is a list of sections, each summed over batches and merged."""
