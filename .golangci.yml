version: "2"
run:
  build-tags: [lab, dist]
linters:
  default: standard
  enable: [depguard, errorlint, gocritic, misspell, nilerr, nolintlint, unconvert, unparam, wastedassign]
  settings:
    misspell:
      ignore-rules: [ect]
    staticcheck:
      dot-import-whitelist: [rocedoc/internal/checktest]
    depguard:
      rules:
        # Data moves one way, and only collectors touch the machine.
        pure:
          files: ["**/checks/**", "**/host/*.go", "**/internal/derive/*.go", "**/internal/diagnosis/*.go", "**/knowledge/*.go", "!$test"]
          deny:
            - { pkg: os, desc: "a check is a pure function of the snapshot" }
            - { pkg: syscall, desc: "a check is a pure function of the snapshot" }
            - { pkg: rocedoc/internal/collect, desc: "against the flow of data" }
            - { pkg: rocedoc/internal/kernel, desc: "against the flow of data" }
            - { pkg: rocedoc/internal/sysfs, desc: "against the flow of data" }
            - { pkg: rocedoc/ui, desc: "against the flow of data" }
        collectors:
          files: ["**/internal/collect/*.go", "**/internal/kernel/*.go", "**/internal/sysfs/*.go", "!$test"]
          deny:
            - { pkg: os/exec, desc: "facts are collected natively" }
            - { pkg: rocedoc/checks, desc: "collectors judge nothing" }
            - { pkg: rocedoc/internal/derive, desc: "collectors judge nothing" }
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
