"""The Python door: from keywords, frames and tensors to an operation's answer."""
