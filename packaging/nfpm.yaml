# Paths are relative to the folder that packaging/dist fills.
name: rocedoc
arch: ${ARCH}
version: ${RELEASE}
version_schema: none
section: net
maintainer: The rocedoc authors
license: MIT
description: |
  Find out why RoCE is broken or slow on a Linux host
  rocedoc walks six layers, from the link to live counters. It names the root
  cause, shows the evidence and gives the fix.
contents:
  - { src: rocedoc, dst: /usr/bin/rocedoc }
  - { src: rocedoc.1.gz, dst: /usr/share/man/man1/rocedoc.1.gz }
  - { src: completions/rocedoc.bash, dst: /usr/share/bash-completion/completions/rocedoc }
  - { src: completions/rocedoc.fish, dst: /usr/share/fish/vendor_completions.d/rocedoc.fish }
  - { src: completions/rocedoc.zsh, dst: /usr/share/zsh/vendor-completions/_rocedoc, packager: deb }
  - { src: completions/rocedoc.zsh, dst: /usr/share/zsh/site-functions/_rocedoc, packager: rpm }
  - { src: LICENSE, dst: /usr/share/doc/rocedoc/copyright }
  - { src: NOTICES, dst: /usr/share/doc/rocedoc/NOTICES }
# Only a burst needs the verbs library.
overrides:
  deb:
    depends: [libc6]
    recommends: [libibverbs1, ibverbs-providers]
  rpm:
    depends: [glibc]
    recommends: [libibverbs]
