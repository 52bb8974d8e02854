gpuadvise_test(machine LINKS gpuadvise_cost)
