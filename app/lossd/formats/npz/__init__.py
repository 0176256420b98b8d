"""NumPy's .npz: a zip archive of .npy arrays."""
