#!/bin/sh
# Installs `dependencies` or `bloodsig` into an image based on Debian 12 or later.
# Both the Dockerfile and bloodsig.def run it, for each in turn.
set -eu
source=$(dirname "$0")/..
prefix=/opt/bloodsig
umask 022

site_packages() { $prefix/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))'; }

# Python and numba both trust a cache only if its source's time stamp is unchanged, and image formats round those.
compile() { $prefix/bin/python -m compileall -q -j 0 --invalidation-mode unchecked-hash "$1"; }

if [ "$1" = dependencies ]; then
    apt-get update -qq
    # Nextflow needs ps for a task's metrics, and on AWS Batch the AWS CLI to copy its files.
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
        awscli ca-certificates procps python3 python3-venv
    rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb

    python3 -m venv $prefix
    $prefix/bin/pip install --quiet --no-cache-dir --no-compile --requirement "$source/requirements/runtime.txt"
    find "$(site_packages)" -mindepth 2 -type d -name tests -prune -exec rm -r {} +
    compile "$(site_packages)"
    chmod -R a+rX $prefix
    exit
fi

$prefix/bin/pip install --quiet --no-cache-dir --no-compile --no-deps "$source"
ln -sf $prefix/bin/bloodsig /usr/local/bin/bloodsig
packages=$(site_packages)
find "$packages/bloodsig" -exec touch --date=2020-01-01T00:00:00Z {} +
compile "$packages/bloodsig"

install -m 644 "$source/containers/image_caches.py" "$packages"
echo 'import image_caches' > "$packages/image_caches.pth"
BLOODSIG_IMAGE_CACHES=$prefix/caches $prefix/bin/python -m bloodsig.warmup
# Once more for AVX2. Where this CPU lacks it, the folder stays empty, and goes.
mkdir $prefix/caches/x86-64-v3
BLOODSIG_IMAGE_CACHES=$prefix/caches $prefix/bin/python -m bloodsig.warmup
rmdir --ignore-fail-on-non-empty $prefix/caches/x86-64-v3
chmod -R a+rX "$packages/bloodsig" $prefix/caches
