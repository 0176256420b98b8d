import os

# Keras reads this once, on import.
os.environ["KERAS_BACKEND"] = "torch"
