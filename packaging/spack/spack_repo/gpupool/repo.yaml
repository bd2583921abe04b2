repo:
  namespace: gpupool
  api: v2.0
