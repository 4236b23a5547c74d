"""How figures are laid out, drawn and written as SVG."""
