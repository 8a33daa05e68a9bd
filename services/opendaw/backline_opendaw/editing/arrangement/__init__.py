"""What lies on the timeline: regions, notes, clips, automation, tempo and markers."""
