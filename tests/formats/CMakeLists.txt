gpuadvise_test(formats LINKS gpuadvise_formats)
