# A job runs its entries in order, and stops at one that fails.
job:
  - run: load.yml
  - run: report.yml
