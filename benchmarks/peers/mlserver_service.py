"""The formulas as MLServer models, with its worker pool, metrics, gzip and access log off."""

import sys

import uvloop
from mlserver import MLModel, MLServer, ModelSettings, Settings
from mlserver.codecs import NumpyCodec
from mlserver.types import InferenceRequest, InferenceResponse

from benchmarks.peers.formulas import LOSSES


class Loss(MLModel):
    async def predict(self, payload: InferenceRequest) -> InferenceResponse:
        inputs = {tensor.name: NumpyCodec.decode_input(tensor) for tensor in payload.inputs}
        outputs = LOSSES[self.name](**inputs)
        return InferenceResponse(
            model_name=self.name,
            outputs=[NumpyCodec.encode_output(name, array) for name, array in outputs.items()],
        )


async def serve(port: int) -> None:
    settings = Settings(
        host="127.0.0.1",
        http_port=port,
        grpc_port=0,  # It cannot be turned off; 0 takes any free port.
        parallel_workers=0,
        metrics_endpoint=None,
        gzip_enabled=False,
        debug=False,
    )
    models = [ModelSettings(name=name, implementation=Loss) for name in LOSSES]
    await MLServer(settings).start(models)


if __name__ == "__main__":
    uvloop.run(serve(int(sys.argv[1])))
