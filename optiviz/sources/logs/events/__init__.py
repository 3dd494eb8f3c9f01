"""TensorBoard's events files: framed records, each an Event in protobuf's wire format."""
