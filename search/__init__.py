"""What text says. Nothing here touches the network."""
