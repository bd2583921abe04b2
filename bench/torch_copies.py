"""Times what PyTorch copies from and to ordinary memory: weights, and batches of images."""

import statistics
import time
from collections.abc import Callable

import torch
import torchvision

WIDTH, LAYERS = 1280, 38  # about GPT-2 large: 3.0 GB of floats


def microseconds(step: Callable[[], object]) -> float:
    """The time does not include freeing the step's result."""
    start = time.perf_counter()
    _result = step()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) * 1e6


def report(name: str, times: list[float]) -> None:
    print(f"{name}\t{statistics.median(times):.0f}")


def time_weights(model: torch.nn.Module) -> None:
    weights = list(model.state_dict().values())
    on_gpu = [weight.cuda() for weight in weights]
    up, down = [], []
    for _ in range(3):
        torch.cuda.empty_cache()
        up.append(microseconds(lambda: [weight.cuda() for weight in weights]))
        down.append(microseconds(lambda: [weight.cpu() for weight in on_gpu]))
    report("3 GB of weights to the GPU", up)
    report("3 GB of weights back", down)


def time_moving(model: torch.nn.Module) -> None:
    """Moving a module also frees each tensor that it has copied."""
    up, down = [], []
    for _ in range(3):
        torch.cuda.empty_cache()
        up.append(microseconds(model.cuda))
        down.append(microseconds(model.cpu))
    report("3 GB module to the GPU", up)
    report("3 GB module back", down)


def time_inference() -> None:
    model = torchvision.models.resnet18().cuda().eval()
    batch = torch.rand(256, 3, 224, 224)
    with torch.inference_mode():
        times = [microseconds(lambda: model(batch.cuda()).argmax(1).cpu()) for _ in range(13)]
    report("ResNet-18 batch", times[3:])


def main() -> None:
    time_inference()
    layer = torch.nn.TransformerEncoderLayer(WIDTH, 20, 4 * WIDTH)
    model = torch.nn.TransformerEncoder(layer, LAYERS, enable_nested_tensor=False)
    time_weights(model)
    time_moving(model)


if __name__ == "__main__":
    main()
