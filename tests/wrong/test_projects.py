"""Cases that take several files or several runs. `test_projects.py -k NAME` runs one."""

import os
import sys
import tempfile
import time
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
import program  # noqa: E402


def kernel(*lines):
    """The lines stand from line 3 on."""
    return "\n".join(
        [
            "__global__ void k(const float* in, float* out) {",
            "  int i = blockIdx.x * blockDim.x + threadIdx.x;",
            *lines,
            "}",
            "void run(float* a, float* b) { k<<<4096, 256>>>(a, b); }\n",
        ]
    )


class Project(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        time.sleep(0.02)  # the cache stores nothing for a file that is as young as the run

    def analyse(self, *arguments):
        return program.analyse(*arguments, cwd=self.folder)

    def lines(self, *arguments, rule="uncoalesced-access"):
        """The lines with a warning or an error of the rule."""
        findings = self.analyse(*arguments)["findings"]
        return [f["location"]["line"] for f in findings if f["rule"] == rule and f["severity"] != "note"]


class Places(Project):
    def test_a_folder_whose_name_is_not_utf8(self):
        path = os.fsdecode(b"Jos\xe9 \xc3\xa9?/k.cu")
        self.write(path, kernel("out[i] = in[i * 8];"))
        self.assertEqual(self.lines(path), [3])

    def test_findings_name_the_lines_on_disk(self):
        text = kernel("out[i] = in[i * 8];")
        for directive in '#line 1 "../gen/k.cu.in"', "#line 1", '# 700 "/nowhere/k.in"':
            with self.subTest(directive):
                parts = [f"namespace n{n} {{\n{directive}\n{text}}}\n" for n in (1, 2)]
                self.write("k.cu", f"namespace n0 {{ {text} }}\n" + "".join(parts))
                self.assertEqual(sorted(self.lines("k.cu")), [3, 11, 19])


class Cache(Project):
    def test_a_header_that_a_macro_names_comes_and_goes(self):
        probe = '#define CONFIG "opt.h"\n#if __has_include(CONFIG)\n#define S 8\n#else\n#define S 1\n#endif\n'
        self.write("k.cu", probe + kernel("out[i] = in[i * S];"))
        for mode in [], ["--fast"]:
            with self.subTest(mode):
                self.assertEqual(self.lines("k.cu", *mode), [])
                self.write("opt.h", "")
                self.assertEqual(self.lines("k.cu", *mode), [9])
                (self.folder / "opt.h").unlink()
                self.assertEqual(self.lines("k.cu", *mode), [])

    def test_a_system_header_without_a_guard_is_read_once(self):
        self.write("sys/t.cuh", "constexpr int kStride = 8;\n")
        self.write("k.cu", "#include <t.cuh>  // once\n" + kernel("out[i] = in[i * kStride];"))
        self.assertEqual(self.lines("k.cu", "--", "-isystem", "sys"), [4])


class Silencing(Project):
    def test_a_baseline_does_not_hide_a_copy_of_its_line(self):
        line = "out[i] = in[i * 8];"
        self.write("k.cu", kernel(line))
        program.output("k.cu", "--write-baseline", "b.json", cwd=self.folder)
        self.assertEqual(self.lines("k.cu", "--baseline", "b.json"), [])
        self.write("k.cu", kernel(line, "i += 1 << 24;", line))
        self.assertEqual(self.lines("k.cu"), [3])
        self.assertIn("note: likewise at k.cu:5\n", program.output("k.cu", cwd=self.folder))
        self.assertEqual(self.lines("k.cu", "--baseline", "b.json"), [5])
        program.output("k.cu", "--write-baseline", "b.json", cwd=self.folder)
        self.assertEqual(self.lines("k.cu", "--baseline", "b.json"), [])

    def test_nolint_does_not_hide_another_line_on_the_same_array(self):
        shared = "__shared__ volatile float s[8192]; const int t = threadIdx.x;"
        for rule, before, line, after in [
            ("uncoalesced-access", "", "out[i + (N << 24)] = in[i * 8 + (N << 26)];", ""),
            ("bank-conflict", shared, "for (int n = 0; n < 64; ++n) s[t * 32 + N] = n;", ""),
            ("out-of-bounds", shared, "s[t + 8192 * N] = 1;", ""),
            ("missing-barrier", shared, "s[t + 256 * N] = 1;", "out[i] = s[511 - t] + s[767 - t];"),
            ("warp-synchronous", shared, "s[t + 256 * N] = 1;", "out[i] = s[256 + (t ^ 1)] + s[512 + (t ^ 1)];"),
            ("atomic-contention", "", "atomicAdd(out + N, in[i]);", ""),
        ]:
            with self.subTest(rule):
                first, second = line.replace("N", "1"), line.replace("N", "2")
                self.write("k.cu", kernel(before, f"{first}  // NOLINT({rule})", second, after))
                self.assertEqual(self.lines("k.cu", rule=rule), [5])


class Instantiate(Project):
    def test_the_number_of_files_changes_nothing(self):
        self.write("scale.cuh", "template <class T> __global__ void scale(T* x) { x[threadIdx.x] *= 2; }\n")
        self.write("a.cu", '#include "scale.cuh"\n')
        for name in "bcd":
            self.write(f"{name}.cu", kernel("const float scale = 2;", "out[i] = scale * in[i];"))
        for count in 4, 3:
            files = [f"{name}.cu" for name in "abcd"[:count]]
            kernels = self.analyse(*files, "--fast", "--no-cache", "--instantiate", "scale<float>")["kernels"]
            self.assertEqual([k["name"] for k in kernels], ["scale<float>"] + ["k"] * (count - 1))

    def test_a_misspelt_name_is_an_error(self):
        self.write("k.cu", kernel("out[i] = in[i];"))
        result = program.run("k.cu", "--fast", "--instantiate", "scael<float>", cwd=self.folder)
        self.assertEqual(result.returncode, 2)
        self.assertIn("no file has that kernel template", result.stderr)


if __name__ == "__main__":
    unittest.main()
