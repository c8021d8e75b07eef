"""What users do, step by step: enroll, identify, watch, search, calibrate and erase."""
