"""A numba pipeline for helpers, which only ever run as part of the kernel that links them.

By default numba optimizes each helper together with its callees, and generates its machine code.
The kernel then repeats both for the whole call tree, so that work is done once for each level of
nesting. Skipping it shortens the first run, and does not change the kernel's optimization.
"""

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _LinkOnlyLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        """Leave module-level optimization to the kernel."""

    def _finalize_final_module(self) -> None:
        """Register the helper's global variables with the JIT engine, but none of its code."""
        module = self._final_module
        self._final_module = module.clone()
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"
        super()._finalize_final_module()
        self._final_module = module


class LinkOnlyCompiler(Compiler):
    """Compiles a function to LLVM IR for other functions to link. It cannot be called directly."""

    def define_pipelines(self) -> list[object]:
        """Return numba's usual passes, which lower into a link-only library."""
        self.state.library = _LinkOnlyLibrary(self.state.targetctx.codegen(), "helper")
        return super().define_pipelines()
