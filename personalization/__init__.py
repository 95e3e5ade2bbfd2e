"""What each person sees: the newsfeed of a reader and the frame of a site owner."""
