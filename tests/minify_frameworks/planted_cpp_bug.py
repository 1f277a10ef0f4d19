"""For --import: a C++ compiler that fails on a kernel, but only if that is a file of its own."""

from torch._inductor import cpp_builder, exc

run_compile_cmd = cpp_builder.run_compile_cmd


def run_or_fail(command: str, cwd: str) -> None:
    if ".main.cpp" in command:
        raise exc.CppCompileError([command], "internal compiler error: planted")
    run_compile_cmd(command, cwd)


cpp_builder.run_compile_cmd = run_or_fail
