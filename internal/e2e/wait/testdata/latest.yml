overrides:
  - offset_reset: latest
