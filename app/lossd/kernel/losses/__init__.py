"""Each loss is one function from a block of records to its `Terms`, in nats and unweighted."""
