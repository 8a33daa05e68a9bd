"""What is wrong with a recording, judged against measurements of real records."""
