"""From settings to immutable frames. Nothing here touches Panel."""
