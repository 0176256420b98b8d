"""Speed, memory and accuracy of lossd beside its peers. Run by `make bench`, on Linux."""
