gpuadvise_test(ir LINKS gpuadvise_ir)
