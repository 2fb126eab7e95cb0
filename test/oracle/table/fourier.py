import torch

from samples import COMPLEXES, T, case, each

REALS = ["float32", "float64"]
EITHER = REALS + COMPLEXES
ONCE = ["float32"]
WINDOWS = "hann_window hamming_window blackman_window bartlett_window kaiser_window"


def window(size):
    return T(size, low=0.5, high=2)


def rounded_window(op, *args):
    """In float32, PyTorch's Blackman window ends in rounding noise, where ours is rounded from float64."""
    return case(op, *args, dtypes=ONCE, reference=lambda *args: getattr(torch, op)(*args, dtype=torch.float64).float())


CASES = [
    *each("fft.fft fft.ifft", T(2, 4), dtypes=EITHER),
    *each("fft.irfft fft.hfft", T(2, 5), dtypes=EITHER),
    *each("fft.rfft fft.ihfft", T(2, 6), dtypes=REALS),
    *each("fft.fft fft.rfft fft.irfft", T(3), dtypes=["int32", "bool"]),
    *each("fft.fft fft.irfft fft.hfft", T(4, 2), 5, 0, "ortho", dtypes=EITHER),
    *each("fft.rfft fft.ihfft", T(4, 2), 3, 0, "forward", dtypes=REALS),
    *each("fft.ifft fft.rfft fft.irfft", T(3, 2), n=1, dtypes=REALS),
    case("fft.irfft", T(4, 3), n=4, dim=0, norm="forward", dtypes=COMPLEXES),
    *each("fft.fft2 fft.ifft2 fft.irfft2 fft.hfft2", T(2, 3), dtypes=COMPLEXES),
    *each("fft.fft2 fft.rfft2 fft.ihfft2", T(3, 2), s=[2, 4], norm="ortho", dtypes=REALS),
    *each("fft.fftn fft.ifftn fft.irfftn fft.hfftn", T(3, 2, 2), s=[4, 2], dim=[2, 0], dtypes=COMPLEXES),
    *each("fft.ifftn fft.rfftn fft.ihfftn", T(2, 2, 3), dtypes=REALS),
    case("fft.fftn", T(2, 3), s=[-1, 2], dtypes=REALS),
    case("fft.fftn", T(2), dim=[], dtypes=REALS),
    *each("fft.fftshift fft.ifftshift", T(3, 2), dtypes=["float32", "int64", "complex64"]),
    *each("fft.fftshift fft.ifftshift", T(2, 5), -1, dtypes=ONCE),
    *[case(op, *args, dtypes=ONCE) for op in ("fft.fftfreq", "fft.rfftfreq") for args in ([4], [5, 0.1])],
    case("stft", T(6), 4, 2, return_complex=True, dtypes=EITHER),
    case("stft", T(2, 7), 5, 2, 3, window(3), normalized=True, return_complex=False, dtypes=REALS),
    case("stft", T(9), 3, 4, window=window(3), center=False, dtypes=COMPLEXES),
    case("stft", T(5), 4, 3, onesided=False, pad_mode="circular", return_complex=True, dtypes=REALS),
    case("stft", T(7), 6, 2, 4, center=False, align_to_window=True, return_complex=True, dtypes=REALS),
    case("istft", T(3, 4), 4, dtypes=COMPLEXES),
    case("istft", T(2, 3, 2), 5, 3, length=9, normalized=True, dtypes=COMPLEXES),
    case("istft", T(4, 3), 4, 2, 3, window(3), length=4, return_complex=True, dtypes=COMPLEXES),
    case("istft", T(4, 2), 4, 4, center=False, dtypes=COMPLEXES),
    *[rounded_window(op, *args) for op in WINDOWS.split() for args in ([0], [1], [6], [5, False])],
    *each(WINDOWS, 7, dtype=torch.float64, dtypes=ONCE),
    case("hamming_window", 4, False, 0.6, 0.3, dtypes=ONCE),
    case("kaiser_window", 4, True, 2.5, dtypes=ONCE),
]
