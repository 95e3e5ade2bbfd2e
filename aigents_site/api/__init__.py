"""What all API routes share, named in settings.REST_FRAMEWORK. Each app has its own routes."""
