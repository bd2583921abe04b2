/* A program that is linked with PyTorch's libraries, and has no Python in it. */
#include "tests/pytorch/stand_in/stand_in.h"

constexpr size_t MIB = 1 << 20;

int main()
{
    c10::cuda::allocate(32 * MIB, 0);                       /* holds 0 */
    const auto weights = c10::cuda::allocate(20 * MIB, 0);  /* holds 20 */
    const auto gradients = c10::cuda::allocate(7 * MIB, 0); /* holds 7 */
    const auto moments = c10::cuda::allocate(8 * MIB, 0);   /* holds 8 */
    at::HostAllocator *pinned = at::getHostAllocator(c10::DeviceType::CUDA);
    pinned->allocate(4 * MIB);                     /* holds 0 */
    const auto batch = pinned->allocate(4 * MIB);  /* holds 4 */
    const auto labels = pinned->allocate(1 * MIB); /* holds 1 */
}
