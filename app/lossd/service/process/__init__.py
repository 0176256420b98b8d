"""Run the application on uvicorn, in processes tuned for it."""
