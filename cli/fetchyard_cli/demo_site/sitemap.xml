<?xml version="1.0" encoding="UTF-8"?>
<!-- The addresses are relative because the demo chooses its port when it starts. -->
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
<url><loc>/</loc></url>
<url><loc>/faults.html</loc></url>
</urlset>
