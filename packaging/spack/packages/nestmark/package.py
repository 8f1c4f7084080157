from pathlib import Path
from typing import List

from spack.package import *


class Nestmark(CMakePackage, CudaPackage):
    """Times and validates loop kernels on CPUs and NVIDIA GPUs, and accepts cluster nodes."""

    # The checkout that this recipe is in.
    git = Path(__file__).resolve().parents[4].as_uri()

    license("MIT")

    version("main", branch="main")

    variant("gnuplot", default=True, description="Draw plots")
    variant("mpi", default=True, description="Build the network test")

    depends_on("c", type="build")
    depends_on("cxx", type="build", when="+cuda")
    depends_on("cmake@3.25:", type="build")
    depends_on("hwloc@2.1:")
    depends_on("isl@0.23:")
    depends_on("jansson@2.13:")
    depends_on("cuda@12:", when="+cuda")
    depends_on("gnuplot@5.2:", type="run", when="+gnuplot")
    depends_on("mpi@3:", when="+mpi")
    depends_on("cmocka", type="test")

    def cmake_args(self) -> List[str]:
        args = [
            self.define_from_variant("NESTMARK_CUDA", "cuda"),
            self.define_from_variant("NESTMARK_MPI", "mpi"),
            self.define("NESTMARK_TESTS", bool(self.run_tests)),
        ]
        if self.spec.satisfies("+cuda") and not self.spec.satisfies("cuda_arch=none"):
            architectures = self.spec.variants["cuda_arch"].value
            args.append(self.define("CMAKE_CUDA_ARCHITECTURES", architectures))
        return args
