"""The mathematics, in float64 NumPy. Inputs have been checked by the schemas."""
