"""The formulas as a model for Triton's Python backend, which loads a copy of both files."""

import triton_python_backend_utils as backend
from formulas import LOSSES


class TritonPythonModel:
    def initialize(self, args: dict[str, str]) -> None:
        self.formula = LOSSES[args["model_name"]]

    def execute(self, requests: list) -> list:
        responses = []
        for request in requests:
            outputs = self.formula(**{each.name(): each.as_numpy() for each in request.inputs()})
            tensors = [backend.Tensor(name, array) for name, array in outputs.items()]
            responses.append(backend.InferenceResponse(tensors))
        return responses
