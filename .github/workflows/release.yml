name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
env:
  RUSTUP_TOOLCHAIN: 1.95.0
  # The wheel's tag in release/targets.py says so.
  MACOSX_DEPLOYMENT_TARGET: "11.0"
defaults:
  run:
    shell: bash

jobs:
  tag:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - name: Check that the tag is the version in Cargo.toml
        run: |
          version=$(python3 -c 'import tomllib; print(tomllib.load(open("Cargo.toml", "rb"))["package"]["version"])')
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::Cargo.toml has the version $version, so the tag must be v$version"
            exit 1
          fi

  test:
    needs: tag
    uses: ./.github/workflows/ci.yml

  source:
    needs: tag
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: release/try-source.sh

  build:
    needs: tag
    strategy:
      matrix:
        include:
          # A binary needs the glibc that it was built with, and these images have 2.28.
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu, image: quay.io/pypa/manylinux_2_28_x86_64 }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, image: quay.io/pypa/manylinux_2_28_aarch64 }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - if: matrix.image
        run: >-
          docker run --rm --volume "$PWD:/work" --workdir /work --volume "$(rustc --print sysroot):/rust:ro"
          ${{ matrix.image }} sh -c 'dnf install -qy valgrind &&
          PATH=/rust/bin:/opt/python/cp311-cp311/bin:$PATH release/build_binary.py'
      - if: ${{ !matrix.image }}
        run: python release/build_binary.py
      - if: runner.os != 'Windows'
        run: release/try-binary.sh "$PWD/target/dist/skillpm"
      - if: runner.os == 'Windows'
        name: Install and override in a scratch project
        run: |
          PATH=$PWD/target/dist:$PATH
          cd "$RUNNER_TEMP" && git init project && cd project
          skillpm install pr-review
          skillpm override pr-reviewer custom-pr-reviewer
          skillpm check
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: target/dist/skillpm${{ matrix.suffix }}
          if-no-files-found: error

  publish:
    needs: [test, source, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          path: binaries
      - name: Pack the binaries
        run: |
          binaries=()
          for binary in binaries/*/*; do binaries+=("$(basename "$(dirname "$binary")")=$binary"); done
          release/package.py packages "${binaries[@]}"
          # By this, the action knows whether its own commit is the release.
          git rev-parse HEAD >packages/COMMIT
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes -- packages/*
        env:
          GH_TOKEN: ${{ github.token }}
