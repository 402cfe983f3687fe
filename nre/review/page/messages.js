const translated = (message) => message;
