name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    # .ci/run installs Debian's packages. Ubuntu has Chromium only as a snap.
    container:
      image: python:3.11-bookworm
      options: --init  # reaps the workers that tests kill
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run
        env:
          HOME: /root  # Firefox will not start as root in a HOME that another user owns
