kernels: [{name: Trial, source: ../../../powers.c}]
