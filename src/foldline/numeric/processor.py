"""What the processor that Numba compiles for can do."""

import functools

import numba
from llvmlite import binding
from numba.core.codegen import get_host_cpu_features

_TRIPLE = binding.get_process_triple()
X86, ARM = _TRIPLE.startswith("x86"), _TRIPLE.startswith(("aarch64", "arm64"))

_DOT_PRODUCT = """
declare i32 @llvm.vector.reduce.add.v16i32(<16 x i32>)
define i32 @probe(<16 x i8> %left, <16 x i8> %right) {
  %a = sext <16 x i8> %left to <16 x i32>
  %b = sext <16 x i8> %right to <16 x i32>
  %products = mul <16 x i32> %a, %b
  %sum = call i32 @llvm.vector.reduce.add.v16i32(<16 x i32> %products)
  ret i32 %sum
}
"""


@functools.cache
def has_feature(name: str) -> bool:
    """For x86, by LLVM's name for it."""
    return f"+{name}" in _features().split(",")


@functools.cache
def has_arm_dot_product() -> bool:
    """On Arm, LLVM lists few features, and takes the rest from the name. So it is tried out."""
    if not ARM:
        return False
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    name = numba.config.CPU_NAME or binding.get_host_cpu_name()
    machine = binding.Target.from_triple(_TRIPLE).create_target_machine(name, _features())
    return "sdot" in machine.emit_assembly(binding.parse_assembly(_DOT_PRODUCT))


def _features() -> str:
    chosen: str | None = numba.config.CPU_FEATURES
    return get_host_cpu_features() if chosen is None else chosen
