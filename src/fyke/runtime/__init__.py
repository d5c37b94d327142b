"""The evaluators. Each implements `fyke.runtime.protocol.Runtime`."""
