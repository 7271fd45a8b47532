# Fill in your own site and account, and drop .example from the file's name.
# Tasks for the site then go only to slots that are signed in to it.
version: 1
url: https://git.example.com/user/settings
shows: maintainer
sign_in: https://git.example.com/user/login
