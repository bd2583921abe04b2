"""Times what PyTorch copies from and to ordinary memory: a model's weights, and batches of images."""

import statistics
import time
from collections.abc import Callable

import torch
import torchvision

WIDTH, LAYERS = 1280, 38  # about GPT-2 large: 3.0 GB of floats


def microseconds(step: Callable[[], object]) -> float:
    start = time.perf_counter()
    step()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) * 1e6


def time_model() -> None:
    """Each trip is as the first: PyTorch allocates the GPU's memory and the host's anew."""
    layer = torch.nn.TransformerEncoderLayer(WIDTH, 20, 4 * WIDTH)
    model = torch.nn.TransformerEncoder(layer, LAYERS, enable_nested_tensor=False)
    up, down = [], []
    for _ in range(3):
        up.append(microseconds(model.cuda))
        down.append(microseconds(model.cpu))
        torch.cuda.empty_cache()
    print(f"3 GB model to the GPU\t{statistics.median(up):.0f}")
    print(f"3 GB model back\t{statistics.median(down):.0f}")


def time_inference() -> None:
    model = torchvision.models.resnet18().cuda().eval()
    batch = torch.rand(256, 3, 224, 224)
    with torch.inference_mode():
        times = [microseconds(lambda: model(batch.cuda()).argmax(1).cpu()) for _ in range(13)]
    print(f"ResNet-18 batch\t{statistics.median(times[3:]):.0f}")


if __name__ == "__main__":
    torch.cuda.init()
    time_inference()
    time_model()
