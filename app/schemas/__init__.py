"""Requests and answers by family. Every format feeds these, so each rule is checked once."""
