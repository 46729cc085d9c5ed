"""What the sources of whole countries' warnings share: CAP messages, and matching their areas."""
