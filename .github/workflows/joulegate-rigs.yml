# Measures on each rig that has `runs_on` in joulegate.toml, and leaves an artifact for each.
name: Joulegate rigs

on:
  workflow_call:
    inputs:
      reason:
        description: If given, each rig takes a new baseline instead of being held to its old one.
        type: string
        default: ""

permissions: {}

jobs:
  plan:
    name: plan
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: read
    outputs:
      rigs: ${{ steps.plan.outputs.rigs }}
      esp_idf: ${{ steps.plan.outputs.esp_idf }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - uses: ./.github/actions/joulegate
      - id: plan
        run: joulegate ci plan

  firmware:
    name: firmware
    needs: plan
    if: needs.plan.outputs.rigs != '[]'
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
    container:
      image: espressif/idf:${{ needs.plan.outputs.esp_idf }} # zizmor: ignore[unpinned-images] joulegate.toml pins it
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - uses: ./.github/actions/joulegate
      - shell: bash
        run: |
          # shellcheck source=/dev/null
          . "$IDF_PATH/export.sh"
          joulegate ci build --out results/firmware
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with: {name: joulegate-firmware, path: results/firmware, overwrite: true, retention-days: 14}

  rig:
    name: rig ${{ matrix.rig.name }}
    needs: [plan, firmware]
    strategy:
      fail-fast: false
      matrix:
        rig: ${{ fromJSON(needs.plan.outputs.rigs) }}
    runs-on: ${{ matrix.rig.labels }}
    timeout-minutes: ${{ inputs.reason && 300 || 120 }}
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - uses: ./.github/actions/joulegate
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with: {name: joulegate-firmware, path: "${{ runner.temp }}/firmware"}
      - run: joulegate ci measure --rig "$RIG" --firmware "$RUNNER_TEMP/firmware" --reason "$REASON"
        env:
          RIG: ${{ matrix.rig.name }}
          REASON: ${{ inputs.reason }}
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: ${{ !cancelled() }}
        with: {name: "joulegate-rig-${{ matrix.rig.name }}", path: results, overwrite: true}

  watch:
    name: watch
    needs: firmware
    if: always() && needs.firmware.result == 'success' # it outlives the run that it cancels
    runs-on: ubuntu-24.04
    timeout-minutes: 360
    permissions:
      actions: write # to cancel the job of a rig that is offline
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - uses: ./.github/actions/joulegate
      - run: joulegate ci watch --minutes 5
        env:
          GITHUB_TOKEN: ${{ github.token }}
