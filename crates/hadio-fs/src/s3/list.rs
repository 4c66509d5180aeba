//! Seeing directories in a flat list of keys.

use foldhash::HashSet;
use futures_util::future::try_join_all;
use object_store::list::{PaginatedListOptions, PaginatedListResult, PaginatedListStore};
use object_store::path::Path;

use super::{S3, key, status};
use crate::{Directory, FileStatus, Kind, Result, Scope, Uri};

/// How EMR and old Hadoop mark a folder. Others use an empty object whose key ends in a slash.
const MARKER_SUFFIX: &[u8] = b"_$folder$";
const WORK_PREFIX: &[u8] = b".hadio-";

type Page = object_store::Result<PaginatedListResult>;
type Pages = object_store::Result<Vec<PaginatedListResult>>;

impl S3 {
    /// Whether any key lies below `dir`.
    pub(super) fn has_keys_below(&self, dir: &Uri) -> Result<bool> {
        let prefix = prefix_of(dir)?;
        let mut page_token = None;
        loop {
            let options = PaginatedListOptions { max_keys: Some(1), page_token, ..<_>::default() };
            let page = self.wait(dir, self.request(&prefix, options))?;
            page_token = page.page_token;
            if !page.result.objects.is_empty() || page_token.is_none() {
                return Ok(!page.result.objects.is_empty());
            }
        }
    }

    pub(super) fn directory(&self, dir: &Uri, scope: &Scope<'_>) -> Result<Directory> {
        let prefix = prefix_of(dir)?;
        let starts = match scope.prefixes {
            [] => vec![""],
            // A glob's prefix can end inside a character.
            starts => starts.iter().map(|start| valid_start(start)).collect(),
        };
        let pages = self.wait(dir, self.pages(&prefix, starts))?;
        let mut snapshot = pages.len() == 1;

        let path_of = |key: &Path| {
            let name = key.as_ref().strip_prefix(&prefix)?;
            scope.includes(name.as_bytes()).then(|| dir.join(name))
        };
        let folders = pages.iter().flat_map(|page| &page.result.common_prefixes);
        let mut folders: HashSet<Uri> = folders.filter_map(path_of).collect();
        // SeaweedFS goes on listing a folder for a while after its last key has gone, which would
        // pass for an unfinished run.
        let ours = folders.iter().filter(|folder| folder.name().starts_with(WORK_PREFIX));
        for folder in Vec::from_iter(ours.cloned()) {
            if !self.has_keys_below(&folder)? {
                folders.remove(&folder);
                snapshot = false;
            }
        }
        let objects = pages.iter().flat_map(|page| &page.result.objects);
        let is_marker = |file: &FileStatus| {
            file.len == 0
                && (file.path.name().ends_with(MARKER_SUFFIX) || folders.contains(&file.path))
        };
        let mut entries: Vec<_> = objects
            .filter_map(|object| Some(status(path_of(&object.location)?, object)))
            .filter(|file| !is_marker(file))
            .collect();
        entries.extend(folders.into_iter().map(FileStatus::directory));
        entries.sort_unstable_by(|a, b| order(a).cmp(&order(b)));
        entries.dedup_by(|a, b| order(a) == order(b));
        Ok(Directory { entries, broken: Vec::new(), snapshot })
    }

    /// Pages that hold every name in `dir` with one of these starts, and maybe others.
    async fn pages(&self, dir: &str, starts: Vec<&str>) -> Pages {
        if starts.len() > 1 {
            // Most directories fit in one answer, which is quicker than several, and a snapshot.
            let first = self.page(dir, None).await?;
            if first.page_token.is_none() {
                return Ok(vec![first]);
            }
        }
        // A job's mark goes after its last file has come, so it must be looked for before them.
        let (marks, files): (Vec<_>, _) = starts.iter().partition(|it| it.starts_with(['_', '.']));
        let mut pages = Vec::new();
        for starts in [marks, files] {
            let lists = starts.iter().map(|start: &&str| self.all_pages(format!("{dir}{start}")));
            pages.extend(try_join_all(lists).await?.into_iter().flatten());
        }
        Ok(pages)
    }

    async fn all_pages(&self, prefix: String) -> Pages {
        let mut pages = vec![self.page(&prefix, None).await?];
        while let Some(token) = pages.last().and_then(|page| page.page_token.clone()) {
            pages.push(self.page(&prefix, Some(token)).await?);
        }
        Ok(pages)
    }

    async fn page(&self, prefix: &str, page_token: Option<String>) -> Page {
        let delimiter = Some("/".into());
        self.request(prefix, PaginatedListOptions { delimiter, page_token, ..<_>::default() }).await
    }

    async fn request(&self, prefix: &str, options: PaginatedListOptions) -> Page {
        let mut page = self.0.client.list_paginated(Some(prefix), options).await?;
        // An empty token ends the listing. Sent back, it would start it again.
        page.page_token.take_if(|token| token.is_empty());
        Ok(page)
    }
}

fn prefix_of(dir: &Uri) -> Result<String> {
    Ok(match key(dir)?.as_ref() {
        "" => String::new(),
        key => format!("{key}/"),
    })
}

fn valid_start(bytes: &[u8]) -> &str {
    bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid())
}

fn order(entry: &FileStatus) -> (&Uri, bool) {
    (&entry.path, entry.kind == Kind::Directory)
}
