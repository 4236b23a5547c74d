# Built by `make image`, from the top of the checkout.
ARG BASE=debian:bookworm-slim

FROM ${BASE}
COPY . /opt/source
RUN /opt/source/containers/install.sh
ENV LANG=C.UTF-8
CMD ["bloodsig", "--help"]
