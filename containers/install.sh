#!/bin/sh
# Installs bloodsig into an image based on Debian 12 or later. Both the Dockerfile and bloodsig.def run it.
set -eu
source=$(dirname "$0")/..
prefix=/opt/bloodsig

apt-get update -qq
# Nextflow needs ps for a task's metrics, and on AWS Batch the AWS CLI to copy its files.
DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
    awscli ca-certificates procps python3 python3-venv
rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb

python3 -m venv $prefix
$prefix/bin/pip install --quiet --no-cache-dir --no-compile --requirement "$source/requirements/runtime.txt"
$prefix/bin/pip install --quiet --no-cache-dir --no-compile --no-deps "$source"
ln -sf $prefix/bin/bloodsig /usr/local/bin/bloodsig
packages=$($prefix/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
find "$packages" -mindepth 2 -type d -name tests -prune -exec rm -r {} +

# Python and numba both trust a cache only if its source's time stamp is unchanged, and image formats round those.
find "$packages/bloodsig" -exec touch --date=2020-01-01T00:00:00Z {} +
$prefix/bin/python -m compileall -q -j 0 --invalidation-mode unchecked-hash "$packages"

cp "$source/containers/image_caches.py" "$packages"
echo 'import image_caches' > "$packages/image_caches.pth"
BLOODSIG_IMAGE_CACHES=$prefix/caches $prefix/bin/python -m bloodsig.warmup
chmod -R a+rX $prefix
