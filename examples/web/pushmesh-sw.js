importScripts('{{API_URL}}/sdk/pushmesh-sw.js');
