var Jn=Object.create;var Ke=Object.defineProperty;var Kn=Object.getOwnPropertyDescriptor;var Yn=Object.getOwnPropertyNames;var Qn=Object.getPrototypeOf,Zn=Object.prototype.hasOwnProperty;var Xn=(n,e)=>()=>{try{return e||n((e={exports:{}}).exports,e),e.exports}catch(t){throw e=0,t}};var et=(n,e,t,o)=>{if(e&&typeof e=="object"||typeof e=="function")for(let r of Yn(e))!Zn.call(n,r)&&r!==t&&Ke(n,r,{get:()=>e[r],enumerable:!(o=Kn(e,r))||o.enumerable});return n};var nt=(n,e,t)=>(t=n!=null?Jn(Qn(n)):{},et(e||!n||!n.__esModule?Ke(t,"default",{value:n,enumerable:!0}):t,n));var un=Xn((Zt,pn)=>{"use strict";var I=[[{color:"0, 0, 0",class:"ansi-black"},{color:"187, 0, 0",class:"ansi-red"},{color:"0, 187, 0",class:"ansi-green"},{color:"187, 187, 0",class:"ansi-yellow"},{color:"0, 0, 187",class:"ansi-blue"},{color:"187, 0, 187",class:"ansi-magenta"},{color:"0, 187, 187",class:"ansi-cyan"},{color:"255,255,255",class:"ansi-white"}],[{color:"85, 85, 85",class:"ansi-bright-black"},{color:"255, 85, 85",class:"ansi-bright-red"},{color:"0, 255, 0",class:"ansi-bright-green"},{color:"255, 255, 85",class:"ansi-bright-yellow"},{color:"85, 85, 255",class:"ansi-bright-blue"},{color:"255, 85, 255",class:"ansi-bright-magenta"},{color:"85, 255, 255",class:"ansi-bright-cyan"},{color:"255, 255, 255",class:"ansi-bright-white"}]],ct=/(https?:\/\/(?:[A-Za-z0-9#;/?:@=+$',_.!~*()[\]-]|&amp;|%[A-Fa-f0-9]{2})+)/gm,De=class n{static escapeForHtml(e){return new n().escapeForHtml(e)}static linkify(e){return new n().linkify(e)}static ansiToHtml(e,t){return new n().ansiToHtml(e,t)}static ansiToJson(e,t){return new n().ansiToJson(e,t)}static ansiToText(e,t){return new n().ansiToText(e,t)}constructor(){this.fg=this.bg=this.fg_truecolor=this.bg_truecolor=this.link=null,this.bright=0,this.decorations=[]}setupPalette(){this.PALETTE_COLORS=[];for(let l=0;l<2;++l)for(let u=0;u<8;++u)this.PALETTE_COLORS.push(I[l][u].color);let e=[0,95,135,175,215,255],t=(l,u,m)=>e[l]+", "+e[u]+", "+e[m],o,r,i;for(let l=0;l<6;++l)for(let u=0;u<6;++u)for(let m=0;m<6;++m)this.PALETTE_COLORS.push(t(l,u,m));let s=8;for(let l=0;l<24;++l,s+=10)this.PALETTE_COLORS.push(s+", "+s+", "+s)}escapeForHtml(e){return e.replace(/[&<>\"]/gm,t=>t=="&"?"&amp;":t=='"'?"&quot;":t=="<"?"&lt;":t==">"?"&gt;":"")}linkify(e){return e.replace(ct,t=>`<a href="${t}">${t}</a>`)}ansiToHtml(e,t){return this.process(e,t,!0)}ansiToJson(e,t){return t=t||{},t.json=!0,t.clearLine=!1,this.process(e,t,!0)}ansiToText(e,t){return this.process(e,{hyperlinks:!!(t&&t.hyperlinks)},!1)}process(e,t,o){let r=this;t==null&&(t={});let i=e.split(t.hyperlinks?/\033\[|(?=\033\]8;)/:/\033\[/),s=i.shift();t.hyperlinks&&/^\033\]8;/.test(s)&&(i.unshift(s),s=""),t.clearLine=/\r/.test(e);let l=i.map(u=>this.processChunk(u,t,o));if(t&&t.json){let u=r.processChunkJson("",t);return u.content=s,u.clearLine=t.clearLine,l.unshift(u),t.remove_empty&&(l=l.filter(m=>!m.isEmpty())),l}else l.unshift(s);return l.join("")}processChunkJson(e,t,o){t=typeof t>"u"?{}:t;let r=t.use_classes=typeof t.use_classes<"u"&&t.use_classes,i=t.key=r?"class":"color",s={content:e,fg:null,bg:null,fg_truecolor:null,bg_truecolor:null,isInverted:!1,clearLine:t.clearLine,decoration:null,decorations:[],was_processed:!1,isEmpty:()=>!s.content};t.hyperlinks&&(s.link=null);let l=e.match(/^([!\x3c-\x3f]*)([\d;]*)([\x20-\x2c]*[\x40-\x7e])([\s\S]*)/m),u=t.hyperlinks&&e.match(/^\x1B\]8;[^;\x07\x1B]*;([^\x07\x1B]*)(?:\x07|\x1B\\)([\s\S]*)/);if(u&&(l=[e,"","","m",u[2]]),!l)return s;let m=s.content=l[4],d=u?[]:l[2].split(";");if(l[1]!==""||l[3]!=="m"||!o)return s;let p=this;for(u&&(p.link=u[1]||null);d.length>0;){let _=d.shift(),c=parseInt(_);if(isNaN(c)||c===0)p.fg=p.bg=null,p.decorations=[];else if(c===1)p.addDecoration("bold");else if(c===2)p.addDecoration("dim");else if(c===3)p.addDecoration("italic");else if(c===4)p.addDecoration("underline");else if(c===5)p.addDecoration("blink");else if(c===7)p.addDecoration("reverse");else if(c===8)p.addDecoration("hidden");else if(c===9)p.addDecoration("strikethrough");else if(c===21)p.removeDecoration("bold");else if(c===22)p.removeDecoration("bold"),p.removeDecoration("dim");else if(c===23)p.removeDecoration("italic");else if(c===24)p.removeDecoration("underline");else if(c===25)p.removeDecoration("blink");else if(c===27)p.removeDecoration("reverse");else if(c===28)p.removeDecoration("hidden");else if(c===29)p.removeDecoration("strikethrough");else if(c===39)p.fg=null;else if(c===49)p.bg=null;else if(c>=30&&c<38)p.fg=I[0][c%10][i];else if(c>=90&&c<98)p.fg=I[1][c%10][i];else if(c>=40&&c<48)p.bg=I[0][c%10][i];else if(c>=100&&c<108)p.bg=I[1][c%10][i];else if(c===38||c===48){let f=c===38;if(d.length>=1){let v=d.shift();if(v==="5"&&d.length>=1){let b=parseInt(d.shift());if(b>=0&&b<=255)if(!r)this.PALETTE_COLORS||p.setupPalette(),f?p.fg=this.PALETTE_COLORS[b]:p.bg=this.PALETTE_COLORS[b];else{let g=b>=16?"ansi-palette-"+b:I[b>7?1:0][b%8].class;f?p.fg=g:p.bg=g}}else if(v==="2"&&d.length>=3){let b=parseInt(d.shift()),g=parseInt(d.shift()),h=parseInt(d.shift());if(b>=0&&b<=255&&g>=0&&g<=255&&h>=0&&h<=255){let x=b+", "+g+", "+h;r?f?(p.fg="ansi-truecolor",p.fg_truecolor=x):(p.bg="ansi-truecolor",p.bg_truecolor=x):f?p.fg=x:p.bg=x}}}}}if(p.fg!=="ansi-truecolor"&&(p.fg_truecolor=null),p.bg!=="ansi-truecolor"&&(p.bg_truecolor=null),p.fg===null&&p.bg===null&&p.decorations.length===0&&p.link===null)return s;{let _=[],c=[],f={};return s.fg=p.fg,s.bg=p.bg,s.fg_truecolor=p.fg_truecolor,s.bg_truecolor=p.bg_truecolor,s.decorations=p.decorations,s.decoration=p.decorations.slice(-1).pop()||null,t.hyperlinks&&(s.link=p.link),s.was_processed=!0,s}}processChunk(e,t,o){t=t||{};let r=this.processChunkJson(e,t,o),i=t.use_classes;if(r.decorations=r.decorations.filter(_=>{if(_==="reverse"){r.fg||(r.fg=I[0][7][i?"class":"color"]),r.bg||(r.bg=I[0][0][i?"class":"color"]);let c=r.fg;r.fg=r.bg,r.bg=c;let f=r.fg_truecolor;return r.fg_truecolor=r.bg_truecolor,r.bg_truecolor=f,r.isInverted=!0,!1}return!0}),t.json)return r;if(r.isEmpty())return"";if(!r.was_processed)return r.content;let s=[],l=[],u=[],m={},d=_=>{let c=[],f;for(f in _)_.hasOwnProperty(f)&&c.push("data-"+f+'="'+this.escapeForHtml(_[f])+'"');return c.length>0?" "+c.join(" "):""};r.isInverted&&(m["ansi-is-inverted"]="true"),r.fg&&(i?(s.push(r.fg+"-fg"),r.fg_truecolor!==null&&(m["ansi-truecolor-fg"]=r.fg_truecolor,r.fg_truecolor=null)):s.push("color:rgb("+r.fg+")")),r.bg&&(i?(s.push(r.bg+"-bg"),r.bg_truecolor!==null&&(m["ansi-truecolor-bg"]=r.bg_truecolor,r.bg_truecolor=null)):s.push("background-color:rgb("+r.bg+")")),r.decorations.forEach(_=>{if(i){l.push("ansi-"+_);return}_==="bold"?l.push("font-weight:bold"):_==="dim"?l.push("opacity:0.5"):_==="italic"?l.push("font-style:italic"):_==="hidden"?l.push("visibility:hidden"):_==="strikethrough"?u.push("line-through"):u.push(_)}),u.length&&l.push("text-decoration:"+u.join(" "));let p=r.content;return(!r.link||s.length||l.length||Object.keys(m).length)&&(i?p='<span class="'+s.concat(l).join(" ")+'"'+d(m)+">"+p+"</span>":p='<span style="'+s.concat(l).join(";")+'"'+d(m)+">"+p+"</span>"),r.link&&/^(https?|ftp|mailto|file):/i.test(r.link)&&(p='<a href="'+r.link.replace(/"/g,"&quot;")+'">'+p+"</a>"),p}addDecoration(e){this.decorations.indexOf(e)<0&&this.decorations.push(e)}removeDecoration(e){let t=this.decorations.indexOf(e);for(;t>=0;)this.decorations.splice(t,1),t=this.decorations.indexOf(e)}};pn.exports=De});var ee=["tasks","engines","hardware","store","logs","timeline"],ae=["finished","stopped","failed","cancelled","skipped","running","waiting"],Ye="nbparallel:reveal";var y,Ze,tt,R,Ee,fe,Xe,ce,en,Ne,$e,nn,ne=Symbol.for("pv"),me={},_e=[],rt=/^m(i|n|o|s|text|space)$/,tn=Array.isArray,rn=_e.slice,q=Object.assign;function W(n){n&&n.parentNode&&n.remove()}function pe(n,e,t,o,r){var i={type:n,props:e,key:t,ref:o,__k:null,__:null,__b:0,__e:null,__c:null,constructor:ne,__v:r||++Ze,__i:-1,__u:0};return!r&&y.vnode&&y.vnode(i),i}function k(n){return n.children}function ue(n,e){this.props=n,this.context=e,this.__g=0}function V(n,e){if(e!=null){for(var t;e<n.__k.length;e++)if((t=n.__k[e])&&t.__e)return t.__e;if(typeof n.type!="function"||n.props.__P)return null}return n.__&&V(n.__,n.__i+1)}function Pe(n){(8&n.__g||(n.__g|=8,R.push(n),fe++))&&Ee==y.debounceRendering||((Ee=y.debounceRendering)||queueMicrotask)(on)}function on(){try{for(var n,e,t,o,r,i,s,l=1;R.length;)if(y.__k&&y.__k(),R.length>l&&R.sort(Xe),n=R.shift(),l=R.length,n&&8&n.__g&&(r=n.__P)&&(o=(e=n.__v).__e,i=[],s=[],(t=q({constructor:ne},e)).__v=e.__v+1,y.vnode&&y.vnode(t),Le(r,t,e,n.__n,r.namespaceURI,32&e.__u?[o]:null,i,o||V(e),32&e.__u,s),t.__v=e.__v,t.__.__k[t.__i]=t,cn(i,t,s),e.__=e.__e=null,t.__e!=o))for(;(t=t.__)&&t.__c&&!t.props.__P;)t.__e=null,t.__k.some(function(u){return u&&(t.__e=u.__e)})}finally{(fe=R.length)&&(Ee||queueMicrotask)(on)}}function sn(n,e,t,o,r,i,s,l,u,m,d){var p,_,c,f,v,b,g,h=o.__k||_e;for(tn(e)||(e=[e]),u=ot(t,e,h,u,b=e.length),p=0;p<b;p++)(c=t.__k[p])!=null&&(_=~c.__i&&h[c.__i]||me,c.__i=p,g=Le(n,c,_,r,i,s,l,u,m,d),f=c.__e,(_.ref!=c.ref||8&_.__u)&&(_.ref&&je(_.ref,null,c,_),c.ref&&d.push(c.ref,c.__c||f,c)),v=v||f,!(4&c.__u)||c.__v&&u&&u==_.__e&&typeof c.type=="function"?typeof c.type=="function"&&g!==void 0?u=g:f&&(u=f.nextSibling):u=an(c,u,n,!_.__v),_.__&&(_.__=_.__e=null),c.__u&=-21);return t.__e=v,u}function ot(n,e,t,o,r){var i,s,l,u,m,d,p,_,c,f=t.length,v=f,b=0,g=0,h=n.__k=Array(r);for(i=0;i<r;i++)(s=e[i])!=null&&typeof s!="boolean"&&typeof s!="function"?(typeof s!="object"||s.constructor===String?s=h[i]=pe(null,s):tn(s)?s=h[i]=pe(k,{children:s}):s.constructor===ne&&s.__b?s=h[i]=pe(s.type,s.props,s.key,s.ref,s.__v):h[i]=s,u=i+b,s.__=n,s.__b=n.__b+1,l=null,~(m=s.__i=it(s,t,u,v))&&(v--,(l=t[m])&&(l.__u|=2)),l&&l.__v?(s.__u|=16,m==u-1?b--:m==u+1?b++:m!=u&&(m>u?b--:b++,g=1)):(~m||(r>f?b--:r<f&&b++),typeof s.type!="function"&&(s.__u|=4))):h[i]=null;if(g){for(d=[],p=[],i=0;i<r;i++)if((s=h[i])&&16&s.__u){for(b=0,_=d.length;b<_;)d[c=b+_>>1]<s.__i?b=c+1:_=c;d[b]=s.__i,p[i]=b+1}for(b=d.length;i--;)p[i]&&(p[i]==b?b--:h[i].__u|=4)}if(v)for(i=0;i<f;i++)!(l=t[i])||2&l.__u||(l.__e==o&&(o=V(l)),Ae(l,l));return o}function an(n,e,t,o){var r,i,s,l,u;if(typeof n.type=="function"){if(n.props.__P)return e;if(r=n.__k)for(i=0;i<r.length;i++)(s=r[i])&&(s.__=n,e=an(s,e,t,!1));return e}for(e&&!e.parentNode&&(e=V(n))&&!e.parentNode&&(e=null),l=n.__e,u=e;u&&u.nodeType==8;)u=u.nextSibling;for(l!=u&&(!o&&t.moveBefore&&l.parentNode?t.moveBefore(l,e):t.insertBefore(l,e||null)),e=l;(e=e&&e.nextSibling)&&e.nodeType==8&&!e.data.startsWith("$s"););return e}function it(n,e,t,o){var r,i=n.key,s=n.type,l=e[t],u=l&&!(2&l.__u);if(l===null&&i==null||u&&i==l.key&&s==l.type)return t;if(o>(u?1:0)){for(r=t-1;r>=0;r--)if((l=e[r])&&!(2&l.__u)&&i==l.key&&s==l.type)return r;for(r=t+1;r<e.length;r++)if((l=e[r])&&!(2&l.__u)&&i==l.key&&s==l.type)return r}return-1}function Qe(n,e,t){t==null&&(t=""),e[0]=="-"?n.setProperty(e,t):n[e]=t}function le(n,e,t,o,r){var i,s;if(e=="style")if(typeof t=="string")n.style.cssText=t;else{if(typeof o=="string"&&(n.style.cssText=o=""),o)for(e in o)t&&e in t||Qe(n.style,e);if(t)for(e in t)o&&t[e]===o[e]||Qe(n.style,e,t[e])}else if(e[0]=="o"&&e[1]=="n")typeof t!="function"&&(t=null),(n.__e||(n.__e={}))[e]=t,t&&typeof o=="function"||(s=$e[e]||($e[e]=st(e)),(n.__a||(n.__a={}))[e]=Ne,i=e!=(e=e.replace(en,"$1")),(e=e.slice(2))[0]<"a"&&(e=e.toLowerCase()),t?n.addEventListener(e,s,i):n.removeEventListener(e,s,i));else{if(r=="http://www.w3.org/2000/svg")e=e.replace(/xlink(H|:h)/,"h").replace(/sName$/,"s");else if(e!="width"&&e!="height"&&e!="href"&&e!="list"&&e!="form"&&e!="tabIndex"&&e!="download"&&e!="rowSpan"&&e!="colSpan"&&e!="role"&&e!="popover"&&e in n)try{return void(n[e]=t??"")}catch{}if(typeof t=="function")return;t==null||t===!1&&e[4]!="-"?n.removeAttribute(e):n.setAttribute(e,e=="popover"&&t==1?"":t)}}function st(n){return function(e){var t=this.__e;if(t){if(t=t[n],e[ce]==null)e[ce]=Ne++;else if(e[ce]<this.__a[n])return;return t(y.event?y.event(e):e)}}}function Le(n,e,t,o,r,i,s,l,u,m){var d,p,_,c,f,v,b,g,h,x,w,Te,We,qe,B,Ve,D,G,M=e.type;if(e.constructor!==ne)return null;128&t.__u&&(u=32&t.__u,d=t.__c.__z)&&(e.__u|=u,p=i=[],d.nodeType==8?l=de(d,i):i.push(d),l=i[0]||l),(d=y.__b)&&d(e);e:if(typeof M=="function"){_=s.length;try{if(g=e.props,h=(d=M.prototype)&&d.render,x=(d=M.contextType)&&o[d.__c],w=d?x?x.props.value:d.__:o,(c=t.__c)?(e.__c=c,2&c.__g&&(c.__g|=1)):(h?e.__c=c=new M(g,w):(e.__c=c=new ue(g,w),c.constructor=M,c.render=lt),x&&x.sub(c),c.state||(c.state={}),c.__n=o,c.__g|=8,c.__h=[],c.__k=[]),h&&(c.__s||(c.__s=c.state),M.getDerivedStateFromProps&&(c.__s==c.state&&(c.__s=q({},c.__s)),q(c.__s,M.getDerivedStateFromProps(g,c.__s)))),f=c.props,v=c.state,c.__v=e,t.__c){if(g!==f&&h&&!M.getDerivedStateFromProps&&c.componentWillReceiveProps&&c.componentWillReceiveProps(g,w),e.__v==t.__v&&!(8&c.__g)||!(4&c.__g)&&c.shouldComponentUpdate&&c.shouldComponentUpdate(g,c.__s,w)===!1){e.__v!=t.__v&&(c.props=g,c.state=c.__s,c.__g&=-9),e.__e=t.__e,e.__k=t.__k,e.__k.some(function(L){L&&(L.__=e)}),_e.push.apply(c.__h,c.__k),c.__k=[],c.__h.length&&s.push(c),l=V(t);break e}c.componentWillUpdate&&c.componentWillUpdate(g,c.__s,w),h&&c.componentDidUpdate&&c.__h.push(function(){c.componentDidUpdate(f,v,b)})}else h&&!M.getDerivedStateFromProps&&c.componentWillMount&&c.componentWillMount(),h&&c.componentDidMount&&c.__h.push(c.componentDidMount);c.context=w,c.props=g,c.__P=n,c.__g&=-5,Te=y.__r,We=h?1:25;do c.__g&=-9,Te&&Te(e),d=c.render(c.props,c.state=c.__s,c.context);while(8&c.__g&&--We);h&&(_e.push.apply(c.__h,c.__k),c.__k=[]),c.state=c.__s,c.getChildContext&&(o=q({},o,c.getChildContext())),h&&t.__c&&c.getSnapshotBeforeUpdate&&(b=c.getSnapshotBeforeUpdate(f,v)),qe=d&&d.type===k&&d.key==null?d.props.children:d,g.__P&&(d=l,r=(n=g.__P).namespaceURI,u=i=null,t.props&&t.props.__P!=n&&(t.__k.some(function(L){L&&Ae(L,L)}),t.__k=null),l=t.__k&&V(t,0)),l=sn(n,qe,e,t,o,r,i,s,l,u,m),g.__P&&(e.__e=null,l=d),e.__u&=-161,p&&p.some(W),c.__h.length&&s.push(c),1&c.__g&&(c.__g&=-4)}catch(L){if(s.length=_,e.__v=null,u||i)if(L&&L.then){if(e.__u|=128|u,i){for(~(D=i.indexOf(l||void 0))||(D=i.length);(G=i[D-1])&&G.nodeType==8;)D--;for(;D<i.length;D++)if(G=i[D])if(i[D]=null,B){if(G==Ve)break}else{if(G.nodeType!=8)break;G.data.startsWith("$s")&&(Ve=de(B=G))}}if(!B){for(;l&&l.nodeType==8&&l.nextSibling;)l=l.nextSibling;B=l}(d=de(B=e.__c.__z||(e.__c.__z=B)))?(e.__e=B,l=d):e.__e=l,l=l&&l.nextSibling}else i&&i.some(W);else e.__e=t.__e;e.__k||(e.__k=t.__k||[]),e.__k.some(function(Je){Je&&(Je.__=e)}),L&&L.then||ln(e),(d=t.__c)&&d.__v!=e&&((e.__c=d).__v=e),y.__e(L,e,t)}}else l=e.__e=at(t.__e,e,t,o,r,i,s,u,m,n);return(d=y.diffed)&&d(e),l}function de(n,e){if(n&&n.nodeType==8&&n.data.startsWith("$s"))for(var t=1;n=n.nextSibling;){if(n.nodeType==8){if(n.data.startsWith("$s"))t++;else if(n.data.startsWith("/$s")&&!--t)return n}e&&e.push(n)}}function ln(n){n&&(n.__c&&(n.__c.__g|=4),n.__k&&n.__k.some(ln))}function cn(n,e,t){for(var o=0;o<t.length;)je(t[o++],t[o++],t[o++]);y.__c&&y.__c(e,n),n.some(function(r){try{n=r.__h,r.__h=[],n.some(function(i){i.call(r)})}catch(i){y.__e(i,r.__v)}})}function at(n,e,t,o,r,i,s,l,u,m){var d,p,_,c,f,v,b,g,h=t.props||me,x=e.props,w=e.type;if(w=="svg"?r="http://www.w3.org/2000/svg":w=="math"?r="http://www.w3.org/1998/Math/MathML":r||(r="http://www.w3.org/1999/xhtml"),i){for(d=0;d<i.length;d++)if((f=i[d])&&(w?f.localName==w:f.nodeType==3)){n=f,i[d]=null;break}}if(!n){if(g=m.ownerDocument||document,!w)return g.createTextNode(x);n=g.createElementNS(r,w,x.is?x:m),l&&(y.__m&&y.__m(e,i),l=!1),i=null}if(w){if(m=w=="template"&&n.content||n,i=w=="textarea"&&x.defaultValue!=null?null:i&&rn.call(m.childNodes),!l&&i)for(h={},d=0;d<n.attributes.length;d++)h[(f=n.attributes[d]).name]=f.value;for(d in h)f=h[d],d=="dangerouslySetInnerHTML"?_=f:d=="children"||d in x||d=="value"&&"defaultValue"in x||d=="checked"&&"defaultChecked"in x||le(n,d,null,f,r);for(d in x)f=x[d],d=="children"?c=f:d=="dangerouslySetInnerHTML"?p=f:d=="value"?v=f:d=="checked"?b=f:l&&typeof f!="function"||h[d]===f||le(n,d,f,h[d],r);p?(l||_&&(p.__html==_.__html||p.__html==n.innerHTML)||(n.innerHTML=p.__html),e.__k=[]):(_&&(n.textContent=""),(w=="foreignObject"||r=="http://www.w3.org/1998/Math/MathML"&&rt.test(w))&&(r="http://www.w3.org/1999/xhtml"),sn(m,c,e,t,o,r,i,s,i?i[0]:t.__k&&V(t,0),l,u),i&&i.some(W)),l&&w!="textarea"||(d="value",w=="progress"&&v==null?n.removeAttribute(d):v==null||v===n[d]&&(w!="progress"||v)||le(n,d,v,h[d],r),d="checked",b!=null&&b!=n[d]&&le(n,d,b,h[d],r))}else h===x||l&&n.data==x||(n.data=x);return n}function je(n,e,t,o){try{typeof n=="function"?e?e.__x=n(e)||1:o&&(o=o.__c||o.__e)&&(e=o.__x)&&(o.__x=null,typeof e=="function"?e():n(null)):n.current=e}catch(r){y.__e(r,t)}}function Ae(n,e,t){var o,r,i,s;if(y.unmount&&y.unmount(n),!(o=n.ref)||o.current&&o.current!=n.__e||je(o,null,e,n),o=n.__c){if(o.componentWillUnmount)try{o.componentWillUnmount()}catch(l){y.__e(l,e)}o.__P=o.__n=null}if(o=n.__k)for(s=0;s<o.length;s++)o[s]&&Ae(o[s],e,typeof n.type!="function"||t&&!n.props.__P);t||((o=n.__c)&&(o=o.__z)&&(r=de(o,i=[]))&&(o==n.__e&&i.some(W),W(r),W(o)),W(n.__e)),n.__e=n.__c=n.__=null}function lt(n,e,t){return this.constructor(n,t)}function Me(n,e){var t,o,r,i;y.__&&y.__(n,e),e.nodeType==9&&(e=e.documentElement),o=(t=n&&32&n.__u)?null:e.__k,e.__k=pe(k,{children:[n]}),r=[],i=[],Le(e,e.__k,o||me,me,e.namespaceURI,o?null:e.firstChild?rn.call(e.childNodes):null,r,o?o.__e:e.firstChild,t,i),cn(r,e.__k,i),e.__k.props.children=null}function Oe(n){function e(t){var o,r;return this.getChildContext||(o=new Set,(r={})[e.__c]=this,this.getChildContext=function(){return r},this.shouldComponentUpdate=function(i){this.props.value!=i.value&&o.forEach(function(s){s.__g|=4,Pe(s)})},this.sub=function(i){o.add(i);var s=i.componentWillUnmount;i.componentWillUnmount=function(){o.delete(i),s&&s.call(i)}}),t.children}return e.__c="__cC"+nn++,e.__=n,e.Provider=(e.Consumer=function(t,o){return t.children(o)}).contextType=e,e}y={__e:function(n,e,t,o){for(var r,i,s;e=e.__;)if((r=e.__c)&&(e=r.__v)&&!(1&r.__g)){r.__g|=4;try{if((s=(i=r.constructor)&&i.getDerivedStateFromError)&&r.setState(i.getDerivedStateFromError(n)),r.componentDidCatch&&(r.componentDidCatch(n,o||{}),s=1),s&&8&r.__g)return void(r.__g|=2)}catch(l){n=l}}throw fe=0,n}},Ze=0,tt=function(n){return n!=null&&n.constructor===ne},ue.prototype.setState=function(n,e){var t=this.__s;t&&t!=this.state||(t=this.__s=q({},this.state)),typeof n=="function"&&(n=n(q({},t),this.props)),n&&(q(t,n),this.__v&&(e&&this.__k.push(e),Pe(this)))},ue.prototype.forceUpdate=function(n){this.__v&&(this.__g|=4,n&&this.__h.push(n),Pe(this))},ue.prototype.render=k,R=[],fe=0,Xe=function(n,e){return n.__v.__b-e.__v.__b},ce=Symbol(),en=/(PointerCapture)$|Capture$/i,Ne=0,$e={},nn=0;var fn=nt(un()),pt=["black","red","green","yellow","blue","magenta","cyan","white"];function te(n){return fn.default.ansiToJson(n,{use_classes:!0,remove_empty:!0,hyperlinks:!0}).map(e=>{let[t,o]=[dn(e.fg,e.fg_truecolor),dn(e.bg,e.bg_truecolor)],r=s=>e.decorations.includes(s),i={...t&&{color:t},...o&&{background:`color-mix(in srgb, ${o} 35%, transparent)`},...r("bold")&&{fontWeight:"bold"},...r("dim")&&{opacity:"0.7"},...r("italic")&&{fontStyle:"italic"},...r("underline")&&{textDecoration:"underline"}};return{text:e.content,style:i}})}function dn(n,e){let t=n?.split("-").at(-1)??"";return pt.includes(t)?`var(--nbp-ansi-${t})`:t==="truecolor"?`rgb(${e})`:n?.startsWith("ansi-palette-")?ut(Number(t)):void 0}function ut(n){let e=[36,6,1].map(t=>Math.floor((n-16)/t)%6).map(t=>t&&55+40*t);return`rgb(${(n<232?e:Array(3).fill(8+10*(n-232))).join()})`}var mn=2e3,dt=300,re=class{lines=[];seen=0;keys=0;unfinished=new Map;add(e){for(let[t,o,r,i]of e.filter(([s])=>s>this.seen).reverse()){this.seen&&t>this.seen+1&&(this.unfinished.clear(),this.newLine(0,"note").pieces.push({text:"\u2026 some output is left out here",style:{}})),this.seen=t;for(let{text:s,style:l}of te(i))s.split(/([\r\n])/).forEach(u=>u&&this.write(o,r,{text:u,style:l}))}if(this.lines.length>mn){this.lines=this.lines.slice(-mn);let t=this.lines[0].key;this.unfinished=new Map([...this.unfinished].filter(([,{line:o}])=>o.key>=t))}}write(e,t,o){let r=`${e} ${t}`,i=this.unfinished.get(r)??{line:this.newLine(e,t),returned:!1};if(this.unfinished.set(r,i),o.text===`
`)this.unfinished.delete(r);else if(o.text==="\r")i.returned=!0;else{let s={...o,text:o.text.replaceAll("\b","")};i.line.pieces=i.returned?[s]:[...i.line.pieces.slice(-dt),s],i.returned=!1}}newLine(e,t){let o={key:this.keys++,engine:e,stream:t,pieces:[]};return this.lines.push(o),o}};var ft=1e3,mt=5e3,_t=1500,be=class{constructor(e,t,o){this.transport=e;this.changed=o;this.observer=new IntersectionObserver(r=>{this.onScreen=r.at(-1).isIntersecting,this.wake()}),this.observer.observe(t),document.addEventListener("visibilitychange",this.wake),window.addEventListener("online",this.wake),this.unsubscribe=e.subscribe?.(r=>this.take(r))}transport;changed;update;notice="";unheard=[];tail=new re;sections=[];onScreen=!1;asking=!1;failures=0;timer;observer;unsubscribe;dispose(){this.onScreen=!1,this.changed=()=>{},clearTimeout(this.timer),this.observer.disconnect(),document.removeEventListener("visibilitychange",this.wake),window.removeEventListener("online",this.wake),this.unsubscribe?.()}show(e){this.sections=e,this.wake()}async act(e,t){let o=setTimeout(()=>{this.unheard=this.transport.queues?[...this.unheard,t]:[],this.changed()},_t),r=await this.transport.ask({...e,runtime:this.update?.summary?.runtime??""}).catch(()=>({error:`"${t}" was not sent, as the connection was down. Click it again.`}));clearTimeout(o),this.unheard=this.unheard.filter(i=>i!==t),this.notice=r.error??"",this.wake()}tell(e){this.notice=e,this.changed()}get visible(){return this.onScreen&&!document.hidden}wake=()=>{this.changed(),this.poll()};async poll(){if(clearTimeout(this.timer),!this.visible||this.asking)return;this.asking=!0;let{sections:e,tail:t}=this,o=await this.transport.ask({ask:"update",sections:e,logs_after:t.seen}).catch(bt);this.asking=!1,this.failures=o.error?this.failures+1:0,this.take(o);let r=e===this.sections?Math.min(ft*1.5**this.failures,mt):0;this.timer=setTimeout(()=>{this.poll()},r)}take(e){if(e.error)this.update={...this.update,error:e.error};else{let t=e.summary?.runtime!==this.update?.summary?.runtime,o=t&&this.tail.seen>0;t&&(this.tail=new re,this.notice=""),this.tail.add(o?[]:e.logs??[]),this.update=e}this.visible&&this.changed()}};function bt(n){return{error:`No connection: ${n instanceof Error?n.message:String(n)}`}}var ge=class{constructor(e){this.root=e;let t=({clientX:o,clientY:r})=>{[this.at,this.movedAt]=[{x:o,y:r},performance.now()]};e.addEventListener("pointermove",t),e.addEventListener("pointerdown",t),e.addEventListener("pointerleave",()=>this.at=void 0)}root;at;movedAt=-1/0;slid;get holdsOrder(){return this.at!==void 0&&performance.now()-this.movedAt<2500}during(e){let t=this.underPointer();e();let o=this.underPointer();o&&o!==t&&(this.slid={button:o,at:performance.now()})}hasMissed({detail:e,currentTarget:t}){return e>0&&this.slid?.button===t&&performance.now()-this.slid.at<1e3}underPointer(){let e=this.root.getRootNode();return this.at&&e.elementFromPoint?.(this.at.x,this.at.y)?.closest(".nbp-action")}};function _n(n,e){let t=()=>n.getRootNode().activeElement,o=[];for(let r=t();r&&n.contains(r);r=r.parentElement)(o.length===0||r.hasAttribute("tabindex"))&&o.push(r);e(),n.contains(t()??null)||o.find(r=>r.isConnected)?.focus({preventScroll:!0})}function T(n){return n.toLocaleString("en-US")}function P(n,e){return`${T(n)} ${e}${n===1?"":"s"}`}function O(n,e){return n==null?"n/a":`${Math.round(n)}${e}`}function A(n){if(n==null)return"n/a";let e=n;for(let t of["B","kB","MB","GB"]){if(e<999.5)return`${he(e)} ${t}`;e/=1e3}return`${he(e)} TB`}function J(n){if(n<1)return`${he(n*1e3)} ms`;if(n<120)return`${he(n)} s`;let e=Math.round(n/60);return e<60?`${e} min`:`${Math.floor(e/60)} h ${e%60} min`}function Q(n){return n.replace(/^(%%remote|%%parallel) \[\d+\]$/,"$1")}function S(...n){return n.filter(Boolean).join(" \xB7 ")}function he(n){return Number(n.toFixed(n<10?1:0))}var kn,$,bn,Re=Object.is,ve=0,Sn=[],ye=[],C=y,gn=C.__r,hn=C.diffed,vn=C.__c,yn=C.unmount;function xe(n){var e=kn++;C.__h&&C.__h($,e,ve||n),ve=0;var t=$.__H||($.__H={__:[],__h:[]});return t.__[e]||(t.__[e]={})}function j(n){return ve=1,gt($n,n)}function gt(n,e,t){var o,r=xe(2);return r.t=n,r.__c||(r.__=[t?t(e):$n(void 0,e),function(i){var s=(r.__N||r.__)[0],l=r.t(s,i);Re(s,l)||(r.__N=[l,r.__[1]],r.__c.setState({}))}],r.__c=$,$.__f||($.__f=!0,$.shouldComponentUpdate=(o=$.shouldComponentUpdate,function(i,s,l){var u=this.__H;if(!u)return!0;var m=!1,d=this.props!=i;if(u.__.some(function(_){_.__N&&(m=!0,Re(_.__[0],_.__N[0])||(d=!0))}),o){var p=o.call(this,i,s,l);return m?p||d:p}return!m||d}))),r.__}function Cn(n,e){var t=xe(4);!C.__s&&En(t.__H,e)&&(t.__P=!1,t.__=n,t.u=e,$.__h.push(t))}function H(n){return ve=5,ht(function(){return{current:n}},[])}function ht(n,e){var t=xe(7);return En(t.__H,e)&&(t.__=n(),t.__H=e),t.__}function Z(n){var e=$.context[n.__c],t=xe(9);return t.c=n,e?(t.__==null&&(t.__=!0,e.sub($)),e.props.value):n.__}function Tn(n){for(var e,t=[],o=function(){try{oe(e)}catch(r){n?C.__e(r,{__:(e=e.__P)&&e.__v}):(e.__c=function(){throw r},t.push(e))}};e=ye.shift();)o();ye=t}function vt(){var n;do for(Tn(1);n=Sn.shift();){var e=n.__H;if(n.__P&&e)try{e.__h.some(oe),e.__h.some(Ie),e.__h=[]}catch(t){e.__h=[],C.__e(t,n.__v)}}while(ye.length)}C.__k=Tn,C.__r=function(n){gn&&gn(n);var e=n.__c,t=e.__H;t&&($==e?e.__h=[]:(t.__h.some(oe),t.__h.some(Ie)),t.__h=[],t.__.some(function(o){o.__N&&(o.__=o.__N),o.u=o.__N=void 0})),$=e,kn=0},C.diffed=function(n){hn&&hn(n);var e=n.__c;e&&e.__H&&(e.__H.__h.length&&wn(Sn.push(e)),e.__H.__.some(function(t){t.u&&(t.__H=t.u)})),$=null},C.__c=function(n,e){e.some(function(t){try{t.__h.some(oe),t.__h=t.__h.filter(function(o){return!o.__||Ie(o)})}catch(o){t.__h=[function(){throw o}]}}),vn&&vn(n,e)},C.unmount=function(n){yn&&yn(n);var e,t,o=n.__c;o&&o.__H&&(o.__H.__.some(function(r){try{if(r.__P&&r.__c){if(t===void 0){for(t=n.__;t&&(!t.__c||!t.__c.__P);)t=t.__;t=t&&t.__c}r.__P=t,wn(ye.push(r))}else oe(r)}catch(i){e=i}}),o.__H=void 0,e&&C.__e(e,o.__v))};var xn=typeof requestAnimationFrame=="function";function yt(n){var e=function(){clearTimeout(t),xn&&cancelAnimationFrame(o),setTimeout(n)},t=setTimeout(e,35),o=xn&&requestAnimationFrame(e)}function wn(n){n!=1&&bn==C.requestAnimationFrame||((bn=C.requestAnimationFrame)||yt)(vt)}function oe(n){var e=n.__c;typeof e=="function"&&(n.__c=void 0,e())}function Ie(n){n.__c=n.__()}function En(n,e){return!n||n.length!=e.length||e.some(function(t,o){return!Re(t,n[o])})}function $n(n,e){return typeof e=="function"?e(n):e}var Pn=`<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 18 18">
  <path fill="#616161" d="M5.2 7.5 9 11.2l3.8-3.8H5.2z" class="jp-icon3" shape-rendering="geometricPrecision"/>
</svg>
`;var Nn=`<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 18 18">
  <path fill="#616161" d="M7.2 5.2 10.9 9l-3.8 3.8V5.2z" class="jp-icon3" shape-rendering="geometricPrecision"/>
</svg>
`;var Ln=`<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 18 18">
  <path fill="#616161" d="M5.2 10.5 9 6.8l3.8 3.8H5.2z" class="jp-icon3" shape-rendering="geometricPrecision"/>
</svg>
`;var jn=`<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 18 18">
  <path fill="#616161" d="M12.1 10.9h-.7l-.2-.2c.8-.9 1.3-2.2 1.3-3.5 0-3-2.4-5.4-5.4-5.4S1.8 4.2 1.8 7.1s2.4 5.4 5.4 5.4c1.3 0 2.5-.5 3.5-1.3l.2.2v.7l4.1 4.1 1.2-1.2zm-5 0c-2.1 0-3.7-1.7-3.7-3.7s1.7-3.7 3.7-3.7 3.7 1.7 3.7 3.7-1.6 3.7-3.7 3.7" class="jp-icon3"/>
</svg>
`;var Ct=Symbol.for("pv"),Tt=0;function a(n,e,t,o,r,i){e||(e={});var s,l,u=e;if("ref"in u&&typeof n!="function")for(l in u={},e)l=="ref"?s=e[l]:u[l]=e[l];var m={type:n,props:u,key:t,ref:s,__k:null,__:null,__b:0,__e:null,__c:null,constructor:Ct,__v:--Tt,__i:-1,__u:0};return(r||i)&&(m.__source=r,m.__self=i),y.vnode&&y.vnode(m),m}var He=Oe(null),X=Oe(null);function K(){return Z(He)}function ie(n,e){return n.update?.cells?.find(t=>t.origin===e)}var Et={caretDown:Pn,caretRight:Nn,caretUp:Ln,search:jn};function U({name:n}){let e=`url("data:image/svg+xml,${encodeURIComponent(Et[n])}")`;return a("span",{class:"nbp-icon",style:{"--nbp-icon":e}})}function z({origin:n}){let e=K(),[t,o]=[ie(e,n),e.transport.reveal];return t?o?a("button",{class:"nbp-cell",title:t.title,"aria-label":`Go to cell ${t.count}`,onClick:()=>o(t),children:["[",t.count,"]"]}):a("span",{class:"nbp-cell",title:t.title,children:["[",t.count,"]"]}):null}function N({text:n}){return a("span",{class:"nbp-name",title:n,children:n})}function we({pieces:n}){return a(k,{children:n.map(({text:e,style:t})=>a("span",{style:t,children:e}))})}function E({children:n}){return a("p",{class:"nbp-note",children:n})}function Y({missing:n}){return n>0?a(E,{children:["and ",T(n)," more"]}):null}var $t={cancel:"Cancel",cancelgroup:"Cancel",canceljob:"Cancel",stop:"Stop",stopjob:"Stop",kill:"Kill"};function F({action:n,subject:e}){let[t,o]=[K(),Z(X)],[r,i]=j("ready"),s=$t[n.ask],l=`${s} ${e}`,u={ready:s,confirm:"Confirm",sent:t.unheard.includes(l)?"Queued":s}[r],m=d=>{d.detail>1||r==="sent"||(o.hasMissed(d)?t.tell("The list moved under the pointer, so that click did nothing."):r==="ready"&&(n.ask==="kill"||n.ask==="canceljob")?i("confirm"):(i("sent"),t.act(n,l).then(()=>i("ready"))))};return a("button",{class:`nbp-action nbp-mod-${r}`,"aria-label":u===s?l:`${u}: ${s.toLowerCase()} ${e}`,"aria-disabled":r==="sent",title:s==="Stop"?`${l}, and keep what it has`:l,onClick:m,onBlur:()=>r==="confirm"&&i("ready"),children:u})}var Pt=5;function An({engines:n,actors:e,total:t}){let o=new Map(n.map(l=>[l.actor,l])),r=e.filter(l=>l.state==="dead"),i=[...e.filter(l=>l.state!=="dead"),...r.slice(-Pt)],s=n.filter(l=>!i.some(u=>u.id===l.actor));return a(k,{children:[t+i.length===0&&a(E,{children:"No engine is running."}),a("ul",{class:"nbp-list",children:[s.map(l=>a(Nt,{engine:l},l.id)),i.map(l=>a(Lt,{actor:l,engine:o.get(l.id)},`actor ${l.id}`))]}),a(Y,{missing:t-n.length})]})}function Mn({cpu:n,memory:e,gpus:t,node:o}){return S(`CPU ${O(n,"%")}`,A(e),t.length&&`GPU ${t.join(", ")}`,o)}function Nt({engine:n}){return a("li",{class:"nbp-row",children:[a("div",{class:"nbp-line",children:[a("span",{class:`nbp-dot nbp-mod-${n.state}`}),a("span",{class:"nbp-label",children:["Engine ",n.id]}),n.task_name&&a(N,{text:Q(n.task_name)}),a(z,{origin:n.origin})]}),a("div",{class:"nbp-detail nbp-indented",children:S(n.state,Mn(n))})]})}function Lt({actor:n,engine:e}){let t=n.name??n.names[0],o=t?`${t} (${n.class})`:n.class,r=n.state==="alive"&&e?e.state:n.state,i=n.calls-(e?.task?1:0);return a("li",{class:"nbp-row",tabIndex:-1,children:[a("div",{class:"nbp-line",children:[a("span",{class:`nbp-dot nbp-mod-${r}`}),a(N,{text:o}),a(z,{origin:n.origin}),n.state!=="dead"&&a(F,{action:{ask:"kill",actor:n.id},subject:o})]}),a("div",{class:"nbp-detail nbp-indented",children:n.error??S(r,e&&Mn(e))}),e&&a("div",{class:"nbp-detail nbp-indented",children:[S(`actor on engine ${e.id}`,n.restarts&&P(n.restarts,"restart"),i>0&&P(i,"more call"),e.task_name&&Q(e.task_name))," ",a(z,{origin:e.origin})]})]})}function se({label:n,figure:e,series:t,ages:o,kind:r}){let i=[[]];return t.forEach((s,l)=>{s===null?i.push([]):i.at(-1).push([120-(o[o.length-t.length+l]??0),100-s])}),a("figure",{class:`nbp-chart nbp-mod-${r}`,children:[a("figcaption",{class:"nbp-line",children:[a("span",{children:n}),a("span",{class:"nbp-figure",children:e})]}),a("svg",{viewBox:"0 -3 120 106",preserveAspectRatio:"none",role:"img",children:[a("title",{children:`${n} in the last two minutes`}),i.filter(s=>s.length).map(s=>a(k,{children:[a("polygon",{points:`${s[0][0]},103 ${s.join(" ")} ${s.at(-1)[0]},103`}),a("polyline",{points:s.join(" ")})]}))]})]})}function On({machine:n,gpus:e,nodes:t}){if(!n)return a(E,{children:"Measuring\u2026"});let{ages:o,cpu:r,memory:i}=n;return a("ul",{class:"nbp-list",children:[e.map(s=>a(At,{gpu:s,ages:o},`${s.node} ${s.id}`)),a("li",{children:[a(Y,{missing:n.gpus-e.length}),a("div",{class:"nbp-row",children:[t.length+e.length>0&&a("div",{class:"nbp-line nbp-label",children:t.length?"The kernel's machine":"Machine"}),a("div",{class:"nbp-charts",children:[a(se,{label:"CPU",kind:"load",figure:O(r.at(-1),"%"),series:r,ages:o}),a(se,{label:"RAM",kind:"memory",figure:Ue(n),series:i,ages:o})]})]}),n.gpus===0&&a(E,{children:"This runtime has no GPUs."})]}),t.map(s=>a(jt,{node:s},s.node))]})}function jt({node:n}){let{CPU:e=0,GPU:t=0}=n.resources;return a("li",{class:"nbp-row",children:[a("div",{class:"nbp-line",children:[a("span",{class:"nbp-label",children:"Node"}),a(N,{text:n.node})]}),a("div",{class:"nbp-detail",children:S(`${P(e,"CPU")} at ${O(n.cpu,"%")}`,`RAM ${Ue(n)}`,t&&P(t,"GPU"))})]})}function Ue({memory_used:n,memory_total:e}){return n==null||e==null?A(n):`${(n/1e9).toFixed(n<1e10?1:0)}/${(e/1e9).toFixed(e<1e10?1:0)} GB`}function At({gpu:n,ages:e}){let t=n.holders.map(([r,i])=>i?`${i} on engine ${r}`:`engine ${r}`),o=(r,i,s)=>r===void 0?`${s} n/a`:O(r,i);return a("li",{class:"nbp-row",children:[a("div",{class:"nbp-line",children:[a("span",{class:"nbp-label",title:String(n.id),children:["GPU ",String(n.id).slice(0,12)]}),a(N,{text:S(n.name??"n/a",n.node)})]}),a("div",{class:"nbp-charts",children:[a(se,{label:"Use",kind:"load",figure:O(n.utilization,"%"),series:n.utilizations,ages:e}),a(se,{label:"Memory",kind:"memory",figure:Ue(n),series:n.memories,ages:e})]}),a("div",{class:"nbp-detail",children:S(o(n.temperature," \xB0C","temperature"),o(n.power," W","power"),t.length?`held by ${t.join(", ")}`:"free")})]})}var Mt=500;function Dn({lines:n}){let[e,t]=j(0),[o,r]=j(""),i=H(null),s=H(!0);Cn(()=>{s.current&&i.current&&(i.current.scrollTop=i.current.scrollHeight)});let l=[...new Set([e,...n.map(p=>p.engine)])].filter(Boolean).sort((p,_)=>p-_),u=o.toLowerCase(),m=p=>p.pieces.map(_=>_.text).join(""),d=n.filter(p=>(!e||p.engine===e)&&(!u||m(p).toLowerCase().includes(u)));return a(k,{children:[a("div",{class:"nbp-filters","data-lm-suppress-shortcuts":!0,children:[a("label",{children:[a("input",{type:"text",placeholder:"Filter","aria-label":"Filter logs by text",value:o,onInput:p=>r(p.currentTarget.value)}),a(U,{name:"search"})]}),a("select",{"aria-label":"Filter logs by engine",value:e,onChange:p=>t(Number(p.currentTarget.value)),children:[a("option",{value:0,children:"All engines"}),l.map(p=>a("option",{value:p,children:["Engine ",p]},p))]})]}),a("div",{class:"nbp-log",role:"log","aria-label":"Engine logs","aria-live":"off",tabIndex:0,ref:i,onScroll:({currentTarget:p})=>{s.current=p.scrollHeight-p.scrollTop-p.clientHeight<20},children:[d.length===0&&a(E,{children:n.length?"No line matches.":"What tasks print appears here."}),d.slice(-Mt).map(p=>a("div",{class:`nbp-logLine nbp-mod-${p.stream}`,children:[a("span",{class:"nbp-engine",title:p.engine?`Engine ${p.engine}`:void 0,children:p.engine||""}),a("span",{children:a(we,{pieces:p.pieces})})]},p.key))]})]})}function ke(n){try{return localStorage.getItem(`nbparallel:${n}`)}catch{return null}}function Se(n,e){try{localStorage.setItem(`nbparallel:${n}`,e)}catch{}}var Rn=40,In={ArrowUp:-24,ArrowDown:24};function Hn({title:n,memory:e,children:t}){let[o,r]=j(()=>Number(e&&ke(e))||0),i=H(null),s=H(0),l=p=>{r(p),e&&Se(e,String(p))},u=p=>{p.currentTarget.setPointerCapture(p.pointerId),s.current=i.current.offsetHeight-p.clientY},m=p=>{p.currentTarget.hasPointerCapture(p.pointerId)&&l(Math.max(Rn,Math.round(s.current+p.clientY)))},d=p=>{p.key in In&&(p.preventDefault(),l(Math.max(Rn,i.current.offsetHeight+In[p.key])))};return a(k,{children:[a("div",{ref:i,class:`nbp-body ${o?"nbp-mod-sized":""}`,style:o?{height:`${o}px`}:{},children:t}),a("div",{class:"nbp-edge",role:"separator",tabIndex:0,"aria-label":`Resize ${n}`,"aria-valuenow":o,"data-lm-suppress-shortcuts":!0,title:"Drag to resize. Double-click to fit.",onPointerDown:u,onPointerMove:m,onKeyDown:d,onDblClick:()=>l(0)})]})}var Ce=new Intl.Collator("en",{numeric:!0}).compare,Un={Variable:(n,e)=>+!n.names.length-+!e.names.length||Ce(ze(n),ze(e)),Type:(n,e)=>Ce(n.type??"",e.type??""),Holders:(n,e)=>Ce(n.holders.join(),e.holders.join()),Size:(n,e)=>n.size-e.size};function ze(n){return n.names.join(", ")||`from ${n.made_by}`}function zn({use:n,objects:e}){let[[t,o],r]=j(["Size",-1]),i=[...e].sort((s,l)=>o*Un[t](s,l)||Ce(s.id,l.id));return a(k,{children:[a("div",{class:"nbp-row",children:[a("div",{class:"nbp-meter",role:"meter","aria-label":"Store use","aria-valuemax":n.capacity,"aria-valuenow":n.used,children:n.used>0&&a("span",{class:"nbp-mod-busy",style:{width:`${100*n.used/n.capacity}%`}})}),n.spilled>0&&a("div",{class:"nbp-detail nbp-warning",children:[A(n.spilled)," spilled to disk"]})]}),e.length===0?a(E,{children:"The store is empty."}):a("div",{class:"nbp-sorting",children:Object.keys(Un).map(s=>a("button",{"aria-label":`Sort by ${s.toLowerCase()}`,"aria-pressed":s===t,onClick:()=>r([s,s===t?-o:s==="Size"?-1:1]),children:[s,s===t&&a(U,{name:o<0?"caretDown":"caretUp"})]},s))}),a("ul",{class:"nbp-list",children:i.map(s=>a("li",{class:"nbp-row",children:[a("div",{class:`nbp-line ${s.names.length?"nbp-code":"nbp-nameless"}`,children:[a(N,{text:ze(s)}),a(z,{origin:s.origin}),a("span",{class:"nbp-figure",children:A(s.size)})]}),a("div",{class:"nbp-detail",children:S(s.type,s.where==="disk"&&"on disk",s.holders.length&&`held by ${s.holders.join(", ")}`)})]},s.id))}),n.objects>e.length&&a(E,{children:[T(e.length)," of ",T(n.objects)," objects: the largest, and those with a variable of their own."]})]})}var Ot=20;function Fn({update:n,groupCount:e}){let{tasks:t=[],failures:o=[]}=n,r=Dt(n.groups??[]),i=s=>l=>l.name===s.name&&l.origin===s.origin;return a(k,{children:[r.length===0&&!n.jobs?.length&&a(E,{children:"No tasks yet."}),a("ul",{class:"nbp-list",children:[n.jobs?.map(s=>a(Ht,{job:s},s.id)),r.map(s=>a(It,{group:s,tasks:t.filter(i(s)),failures:o.filter(i(s))},Fe(s)))]}),a(Y,{missing:e-r.length})]})}function Fe(n){return`${n.origin} ${n.name}`}function Dt(n){let e=H(new Map),t=r=>e.current.get(Fe(r))??e.current.size,o=Z(X).holdsOrder?[...n].sort((r,i)=>t(r)-t(i)):n;return e.current=new Map(o.map((r,i)=>[Fe(r),i])),o}function Rt(n,e){let t=ae.slice(1).map(o=>{let r=`${n.skipped===e?"":`${T(n.skipped??0)} `}not run: needs ${n.needs}`;return n[o]&&(o==="skipped"?r:`${T(n[o])} ${o}`)});return S(n.is_search&&"search",...t,n.seconds&&J(n.seconds),n.is_old&&"since run again")}function It({group:n,tasks:e,failures:t}){let[o,r]=j(!1),{name:i,origin:s,running:l=0,waiting:u=0,finished:m=0,stopped:d=0}=n,p=ae.reduce((g,h)=>g+(n[h]??0),0),_=l+u,c=K(),f=ie(c,s),v=/^%%(remote|parallel \[)/.test(i)&&l>0,b=e.slice(0,Ot);return a("li",{class:`nbp-row ${n.is_old?"nbp-mod-old":""}`,tabIndex:-1,children:[a("div",{class:"nbp-line",children:[_>0?a("button",{class:"nbp-disclose","aria-expanded":o,onClick:()=>r(!o),children:[a(U,{name:o?"caretDown":"caretRight"}),a(N,{text:Q(i)})]}):a(N,{text:Q(i)}),a(z,{origin:s}),a("span",{class:"nbp-figure",children:[T(m+d),"/",T(p)]}),v&&a(F,{action:{ask:"stop",origin:s},subject:i}),_>0&&a(F,{action:{ask:"cancelgroup",name:i,origin:s},subject:i})]}),i.startsWith("%%")&&f&&a("div",{class:"nbp-detail nbp-code",title:f.title,children:f.title}),a("div",{class:"nbp-meter",role:"progressbar","aria-label":i,"aria-valuemax":p,"aria-valuenow":p-_,children:ae.map(g=>n[g]&&a("span",{class:`nbp-mod-${g}`,style:{flexGrow:n[g]}}))}),a("div",{class:"nbp-detail",children:Rt(n,p)}),n.reason&&a("div",{class:`nbp-detail ${n.stalled?"nbp-warning":""}`,children:["Waits for ",n.reason]}),o&&_>0&&a("div",{class:"nbp-nested",children:[a("ul",{children:b.map(g=>a(Ut,{task:g},g.id))}),a(Y,{missing:_-b.length})]}),t.map(g=>a(zt,{failure:g},g.id))]})}function Ht({job:n}){let{id:e,state:t}=n,o=t==="running",r=o?[n.cpus&&P(n.cpus,"CPU"),n.gpus&&P(n.gpus,"GPU")]:[],i=n.seconds!==void 0&&J(n.seconds);return a("li",{class:"nbp-row",tabIndex:-1,children:[a("div",{class:"nbp-line",children:[a(N,{text:`Job ${e}`}),o&&a(F,{action:{ask:"stopjob",job:e},subject:`job ${e}`}),o&&a(F,{action:{ask:"canceljob",job:e},subject:`job ${e}`})]}),a("div",{class:"nbp-detail nbp-code",children:n.title}),a("div",{class:`nbp-detail ${t==="died"||t==="failed"?"nbp-warning":""}`,children:S("detached",t,i,...r,!o&&t!=="died"&&"run its cell to take the result")})]})}function Ut({task:n}){let e=S(`engine ${n.engine}`,J(n.seconds??0));return a("li",{class:"nbp-line",children:[a("span",{class:`nbp-dot nbp-mod-${n.state}`}),a(N,{text:S(n.trial??`#${n.id}`,n.state==="running"?e:`waits for ${n.waiting_for}`)}),a(F,{action:{ask:"cancel",task:n.id},subject:n.trial??`task ${n.id}`})]})}function zt({failure:n}){let e=te(n.error.trimEnd()),t=te(n.headline).map(o=>o.text).join("");return a("details",{class:"nbp-failure",children:[a("summary",{title:t,children:[n.count>1&&`${n.count}\xD7 `,t]}),a("pre",{tabIndex:0,children:a(we,{pieces:e})})]})}function Bn({bars:n}){let e=K();if(n.length===0)return a(E,{children:"No task has run yet."});let t=Math.min(...n.map(u=>u[4])),o=Math.max(...n.map(u=>u[5]-t),1e-4),r=[...new Set(n.map(([u])=>u))].sort((u,m)=>u-m),i=[...new Set(n.filter(u=>u[1]==="span").map(u=>u[2]))].sort(),s=u=>`var(--nbp-span-${i.indexOf(u)%4})`,l=([,u,m,d,p,_,c])=>{let f=ie(e,d),v={left:`${100*(p-t)/o}%`,width:`${100*(_-p)/o}%`};return a("span",{class:`nbp-bar nbp-mod-${u}`,style:u==="span"?{...v,background:s(m)}:v,title:S(c>1?`${c}\xD7 ${m}`:m,u,J(_-p),f&&`[${f.count}]`),onClick:()=>f&&e.transport.reveal?.(f)})};return a("figure",{class:"nbp-timeline",children:[a("figcaption",{class:"nbp-line",children:[a("span",{children:"By engine"}),a("span",{class:"nbp-figure",children:J(o)})]}),a("div",{class:"nbp-lanes",children:r.map(u=>a("div",{class:"nbp-lane",children:[a("span",{class:"nbp-engine",children:u||"K"}),a("div",{title:u?void 0:"The kernel",children:n.filter(m=>m[0]===u).sort((m,d)=>d[5]-d[4]-(m[5]-m[4])).map(l)})]},u))}),a("div",{class:"nbp-legend",children:i.slice(0,8).map(u=>a("span",{children:[a("i",{style:{background:s(u)}}),u]},u))})]})}var Be={tasks:"Tasks",engines:"Engines",hardware:"Hardware",store:"Object store",logs:"Logs",timeline:"Timeline"};function Gn({feed:n,toggle:e,host:t}){let{update:o}=n,r=o?.summary;return a(He.Provider,{value:n,children:[a(Ft,{feed:n}),o&&!r&&!o.error&&a(Wt,{inScript:t==="page"}),r&&a("div",{class:`nbp-sections ${o.error?"nbp-mod-stale":""}`,children:ee.map(i=>{let s=n.sections.includes(i),[l,u]=Bt(i,o,r,n);return a("section",{class:`nbp-section nbp-mod-${i}`,"aria-label":Be[i],tabIndex:-1,children:[a("h3",{children:a("button",{"aria-expanded":s,onClick:()=>e(i),children:[a(U,{name:s?"caretDown":"caretRight"}),a("span",{class:"nbp-title",children:Be[i]}),a("span",{class:"nbp-digest",children:s&&l})]})}),s&&a(Hn,{title:Be[i],memory:t==="widget"?void 0:`height-of-${i}`,children:u})]},i)})},r.runtime)]})}function Ft({feed:n}){let{update:e,notice:t,unheard:o}=n;return a("div",{class:"nbp-messages",children:[e?.error&&a("p",{class:"nbp-problem",role:"alert",children:e.error}),o.length>0&&a("p",{class:"nbp-problem",role:"alert",children:['The kernel is busy, and has not heard "',o.join('", "'),'". Interrupt the running cell to let that through.']}),t&&a("p",{class:"nbp-problem",role:"alert",children:[t," ",a("button",{onClick:()=>n.tell(""),children:"Dismiss"})]})]})}function Bt(n,e,t,o){let{tasks:r,store:i,machine:s}=t;switch(n){case"tasks":return[r&&a(Gt,{...r}),r&&a(Fn,{update:e,groupCount:r.groups})];case"engines":{let l=e.actors?.filter(u=>u.state!=="dead").length;return[S(P(t.engines,"engine"),l&&P(l,"actor")),e.engines&&a(An,{engines:e.engines,actors:e.actors??[],total:t.engines})]}case"hardware":return[s&&(s.gpus?P(s.gpus,"GPU"):`CPU ${O(s.cpu.at(-1),"%")}`),a(On,{machine:s,gpus:e.gpus??[],nodes:e.nodes??[]})];case"store":return[i&&`${A(i.used)} of ${A(i.capacity)}`,i&&a(zn,{use:i,objects:e.objects??[]})];case"logs":return[null,a(Dn,{lines:o.tail.lines})];case"timeline":return[null,e.bars&&a(Bn,{bars:e.bars})]}}function Gt({failing:n,running:e,waiting:t}){let o=S(e&&`${T(e)} running`,t&&`${T(t)} waiting`);return a(k,{children:[n>0&&a("span",{class:"nbp-failing",children:[T(n)," failed"]}),n>0&&o&&" \xB7 ",o]})}function Wt({inScript:n}){return a("div",{class:"nbp-placeholder",children:[a("h3",{children:"No runtime is running"}),a("p",{children:["It starts with the first task. To start it now, run this in ",n?"your script":"a cell",":"]}),a("pre",{children:`import nbparallel as nbp
nbp.init()`})]})}var Wn=`/* JupyterLab's theme where there is one; else VS Code's, Colab's or the browser's. */
.nbp-Panel {
  --nbp-text: var(--jp-ui-font-color1, var(--vscode-foreground, var(--colab-primary-text-color, CanvasText)));
  --nbp-ground: var(--jp-layout-color1, var(--vscode-editor-background, var(--colab-primary-surface-color, Canvas)));
  --nbp-muted: color-mix(in srgb, var(--nbp-text) 72%, var(--nbp-ground));
  --nbp-tint: color-mix(in srgb, var(--nbp-text) 5%, var(--nbp-ground));
  --nbp-track: color-mix(in srgb, var(--nbp-text) 13%, var(--nbp-ground));
  --nbp-border: var(--jp-border-color2, var(--nbp-track));
  --nbp-brand: var(--jp-brand-color1, #2b86e0);
  --nbp-good: var(--jp-success-color1, #43a047);
  --nbp-bad: var(--jp-error-color1, #e53935);
  --nbp-warn: var(--jp-warn-color1, #f57c00);
  --nbp-code: var(--jp-code-font-family, ui-monospace, Menlo, Consolas, monospace);
  --nbp-small: max(11px, 0.88em);
  --nbp-span-0: #ab47bc;
  --nbp-span-1: #ffa726;
  --nbp-span-2: #26c6da;
  --nbp-span-3: #ec407a;
  /* Each leans towards the text's colour, so it is legible on light and on dark. */
  --nbp-ansi-black: var(--nbp-muted);
  --nbp-ansi-red: color-mix(in srgb, #f03e3e 80%, var(--nbp-text));
  --nbp-ansi-green: color-mix(in srgb, #12a150 80%, var(--nbp-text));
  --nbp-ansi-yellow: color-mix(in srgb, #c99700 80%, var(--nbp-text));
  --nbp-ansi-blue: color-mix(in srgb, #2388f5 80%, var(--nbp-text));
  --nbp-ansi-magenta: color-mix(in srgb, #cf4cc0 80%, var(--nbp-text));
  --nbp-ansi-cyan: color-mix(in srgb, #14a8b0 80%, var(--nbp-text));
  --nbp-ansi-white: var(--nbp-text);

  container-type: inline-size;
  width: 100%;
  min-height: 24px;
  color: var(--nbp-text);
  background: var(--nbp-ground);
  font: var(--jp-ui-font-size1, 13px) / 1.4 var(--jp-ui-font-family, system-ui, sans-serif);
  font-variant-numeric: tabular-nums;

  &,
  & * {
    box-sizing: border-box;
    scrollbar-width: thin;
  }

  & :where(h3, p, ul, figure, pre) {
    margin: 0;
    padding: 0;
    list-style: none;
  }

  & :where(button) {
    padding: 0;
    border: 0;
    background: none;
    color: inherit;
    font: inherit;
    text-align: left;
    cursor: pointer;
  }

  &:focus-visible,
  & :focus-visible {
    outline: 2px solid var(--nbp-brand);
    outline-offset: -1px;
  }

  /* Sections */

  & .nbp-section {
    display: flex;
    flex-direction: column;
    min-width: 0;
    border-bottom: 1px solid var(--nbp-border);
  }

  & .nbp-section > h3 > button {
    display: flex;
    align-items: center;
    gap: 4px;
    width: 100%;
    height: 26px;
    padding: 0 8px 0 4px;
    background: var(--nbp-tint);
    font-size: 11px;
    white-space: nowrap;

    &:hover {
      background: var(--nbp-track);
    }
  }

  & .nbp-title {
    font-weight: 600;
    letter-spacing: 0.04em;
    text-transform: uppercase;
  }

  & .nbp-digest {
    overflow: hidden;
    margin-left: auto;
    color: var(--nbp-muted);
    font-weight: normal;
    text-overflow: ellipsis;
  }

  & .nbp-body {
    display: flex;
    flex: auto;
    flex-direction: column;
    padding: 4px 0;
  }

  & .nbp-list {
    max-height: var(--nbp-list-height, 300px);
    overflow-y: auto;
  }

  & .nbp-mod-stale {
    opacity: 0.55;
  }

  /* The sidebar scrolls as a whole, so no section is squeezed. Tasks gets the most room. */
  &.nbp-mod-sidebar {
    --nbp-list-height: 220px;

    flex: 1;
    overflow-y: auto;

    & .nbp-mod-tasks {
      --nbp-list-height: 55vh;
    }
  }

  & .nbp-body.nbp-mod-sized {
    --nbp-list-height: none;

    flex: none;
    overflow-y: auto;
  }

  & .nbp-edge {
    flex: none;
    height: 5px;
    margin-top: -3px;
    cursor: ns-resize;
    touch-action: none;

    &:hover {
      background: var(--nbp-brand);
    }
  }

  &.nbp-mod-widget {
    --nbp-list-height: 250px;

    border: 1px solid var(--nbp-border);
    border-bottom: 0;
  }

  &.nbp-mod-widget :is(.nbp-mod-store, .nbp-mod-logs) {
    --nbp-list-height: 165px;
  }

  &.nbp-mod-page {
    --nbp-list-height: 34vh;
  }

  /* Rows */

  & .nbp-row {
    padding: 3px 8px;
  }

  & .nbp-line {
    display: flex;
    align-items: center;
    gap: 5px;
    min-height: 20px;
    white-space: nowrap;
  }

  & .nbp-name {
    overflow: hidden;
    text-overflow: ellipsis;
  }

  & .nbp-label {
    font-weight: 600;
  }

  & .nbp-figure {
    margin-left: auto;
    font-family: var(--jp-ui-font-family, system-ui, sans-serif);
    font-size: var(--nbp-small);
  }

  & .nbp-detail,
  & .nbp-note {
    color: var(--nbp-muted);
    font-size: var(--nbp-small);
    overflow-wrap: anywhere;
  }

  & .nbp-note {
    padding: 4px 8px;
  }

  & .nbp-indented {
    padding-left: 13px;
  }

  & .nbp-nested {
    margin: 2px 0;
    font-size: var(--nbp-small);
  }

  & .nbp-code .nbp-name,
  & .nbp-detail.nbp-code {
    font-family: var(--nbp-code);
    font-size: 12px;
  }

  & .nbp-detail.nbp-code {
    overflow: hidden;
    font-size: 11px;
    text-overflow: ellipsis;
    white-space: nowrap;
  }

  & .nbp-failing {
    color: var(--nbp-ansi-red);
    font-weight: 600;
  }

  /* What its cell did before it was run again is no alarm. */
  & .nbp-mod-old {
    --nbp-bad: var(--nbp-muted);
    --nbp-ansi-red: var(--nbp-muted);

    color: var(--nbp-muted);
  }

  & .nbp-nameless .nbp-name {
    color: var(--nbp-muted);
    font-style: italic;
  }

  & .nbp-warning {
    color: color-mix(in srgb, var(--nbp-warn) 75%, var(--nbp-text));
  }

  & .nbp-icon {
    flex: none;
    width: 16px;
    height: 16px;
    background: var(--nbp-muted);
    mask: var(--nbp-icon) center / contain no-repeat;
  }

  & .nbp-cell {
    color: var(--nbp-muted);
    font: 11px var(--nbp-code);
  }

  & button.nbp-cell {
    color: var(--jp-content-link-color, var(--nbp-brand));

    &:hover {
      text-decoration: underline;
    }
  }

  & .nbp-disclose {
    display: flex;
    align-items: center;
    min-width: 0;
    margin-left: -5px;
  }

  & .nbp-action {
    flex: none;
    margin-left: auto;
    padding: 0 5px;
    border: 1px solid var(--jp-border-color1, var(--nbp-track));
    border-radius: var(--jp-border-radius, 2px);
    font-size: 11px;
    line-height: 16px;

    &:hover {
      background: var(--nbp-track);
    }

    &.nbp-mod-confirm {
      border-color: var(--nbp-bad);
      background: var(--nbp-bad);
      color: white;
    }

    &.nbp-mod-sent {
      border-style: dashed;
      color: var(--nbp-muted);
      cursor: default;
    }
  }

  & .nbp-figure + .nbp-action {
    margin-left: 0;
  }

  /* States */

  & :is(.nbp-dot, .nbp-bar, .nbp-meter > span) {
    background: color-mix(in srgb, var(--nbp-text) 35%, var(--nbp-ground));

    &:is(.nbp-mod-running, .nbp-mod-busy) {
      background: var(--nbp-brand);
    }

    &.nbp-mod-finished {
      background: var(--nbp-good);
    }

    &.nbp-mod-stopped {
      background: color-mix(in srgb, var(--nbp-good) 50%, var(--nbp-ground));
    }

    &:is(.nbp-mod-failed, .nbp-mod-dead) {
      z-index: 1;
      background: var(--nbp-bad);
    }

    &:is(.nbp-mod-blocked, .nbp-mod-restarting) {
      background: var(--nbp-warn);
    }
  }

  & .nbp-dot {
    flex: none;
    width: 8px;
    height: 8px;
    border-radius: 50%;
  }

  & .nbp-meter {
    display: flex;
    overflow: hidden;
    height: 4px;
    margin: 2px 0;
    border-radius: 2px;
    background: var(--nbp-track);

    & > span {
      min-width: 2px;
    }

    & > span.nbp-mod-running {
      opacity: 0.45; /* under way, not done */
    }

    & > span.nbp-mod-waiting {
      background: none;
    }
  }

  & .nbp-failure {
    font-size: var(--nbp-small);

    & summary {
      overflow: hidden;
      color: var(--nbp-ansi-red);
      text-overflow: ellipsis;
      white-space: nowrap;
      cursor: pointer;
    }

    & pre {
      overflow: auto;
      max-height: 200px;
      margin: 2px 0;
      padding: 4px 6px;
      background: color-mix(in srgb, var(--nbp-bad) 12%, var(--nbp-ground));
      font: 11px / 1.4 var(--nbp-code);
      overflow-wrap: anywhere;
      white-space: pre-wrap;
    }
  }

  /* Timeline and charts */

  & figcaption {
    color: var(--nbp-muted);
    font-size: 11px;

    & .nbp-figure {
      color: var(--nbp-text);
    }
  }

  & .nbp-timeline {
    padding: 0 8px 3px;
  }

  & .nbp-lanes {
    max-height: 128px;
    overflow-y: auto;
  }

  & .nbp-lane {
    display: flex;
    gap: 5px;
    height: 16px;

    & > div {
      position: relative;
      flex: 1;
      overflow: hidden;
      height: 14px;
      background: var(--nbp-tint);
    }
  }

  & .nbp-engine {
    flex: none;
    min-width: 2ch;
    color: var(--nbp-muted);
    font: 11px / 15px var(--nbp-code);
    text-align: right;
    user-select: none;
  }

  & .nbp-bar {
    position: absolute;
    top: 0;
    min-width: 2px;
    height: 100%;
    box-shadow: -1px 0 var(--nbp-ground);

    &.nbp-mod-span {
      top: 9px;
      z-index: 2;
      box-shadow: 0 -1px var(--nbp-ground);
    }
  }

  & .nbp-legend {
    display: flex;
    flex-wrap: wrap;
    gap: 0 10px;
    color: var(--nbp-muted);
    font-size: 11px;
    overflow-wrap: anywhere;

    & i {
      display: inline-block;
      width: 10px;
      height: 5px;
      margin: 0 4px 1px 0;
    }
  }

  & .nbp-charts {
    display: grid;
    grid-template-columns: minmax(0, 1fr) minmax(0, 1fr);
    gap: 8px;
  }

  & .nbp-chart {
    color: var(--nbp-brand);

    &.nbp-mod-memory {
      color: var(--nbp-span-0);
    }

    & svg {
      display: block;
      width: 100%;
      height: 30px;
      margin-bottom: 2px;
      background: var(--nbp-tint);
    }

    & polygon {
      fill: currentColor;
      opacity: 0.2;
    }

    & polyline {
      fill: none;
      stroke: currentColor;
      stroke-linejoin: round;
      stroke-width: 1.5px;
      vector-effect: non-scaling-stroke;
    }
  }

  /* Store and logs */

  & .nbp-sorting {
    display: flex;
    gap: 10px;
    margin: 2px 8px;
    border-bottom: 1px solid var(--nbp-border);
    color: var(--nbp-muted);
    font-size: 11px;

    & button {
      display: flex;
      align-items: center;
      height: 20px;
    }

    & button:last-child {
      margin-left: auto;
    }

    & [aria-pressed='true'] {
      color: var(--nbp-text);
      font-weight: 600;
    }
  }

  & .nbp-filters {
    display: flex;
    gap: 6px;
    padding: 2px 8px 6px;

    & label {
      position: relative;
      flex: 1;
    }

    & :is(input, select) {
      height: 24px;
      padding: 0 4px;
      border: 1px solid var(--jp-border-color1, var(--nbp-track));
      border-radius: var(--jp-border-radius, 2px);
      background: var(--nbp-ground);
      color: inherit;
      font: inherit;
      font-size: 12px;
    }

    & input {
      width: 100%;
      padding: 0 24px 0 6px;
    }

    & .nbp-icon {
      position: absolute;
      top: 4px;
      right: 5px;
    }
  }

  & .nbp-log {
    max-height: var(--nbp-list-height, 300px);
    overflow-y: auto;
  }

  & .nbp-logLine {
    display: flex;
    gap: 6px;
    padding: 0 8px 0 4px;
    border-left: 2px solid transparent;
    font: 11px / 15px var(--nbp-code);
    overflow-wrap: anywhere;
    white-space: pre-wrap;

    &.nbp-mod-stderr {
      border-left-color: var(--nbp-bad);
    }

    &.nbp-mod-note {
      color: var(--nbp-muted);
      font-style: italic;
    }
  }

  /* Messages */

  & .nbp-messages {
    position: sticky;
    top: 0;
    z-index: 3;
  }

  & .nbp-problem button {
    text-decoration: underline;
  }

  & .nbp-problem {
    padding: 6px 8px;
    border-left: 3px solid var(--nbp-warn);
    background: color-mix(in srgb, var(--nbp-warn) 14%, var(--nbp-ground));
    overflow-wrap: anywhere;
  }

  & .nbp-placeholder {
    display: grid;
    gap: 8px;
    padding: 16px 12px;
    border-bottom: 1px solid var(--nbp-border);

    & h3 {
      font-size: 1.1em;
      font-weight: 600;
    }

    & p {
      color: var(--nbp-muted);
    }

    & pre {
      padding: 6px 8px;
      background: var(--nbp-tint);
      font: 12px / 1.5 var(--nbp-code);
      white-space: pre-wrap;
    }
  }
}

@container (min-width: 560px) {
  .nbp-Panel .nbp-sections {
    display: grid;
    grid-template-columns: repeat(6, minmax(0, 1fr));
    overflow: hidden;
  }

  .nbp-Panel .nbp-section {
    grid-column: span 3;
    margin-right: -1px;
    border-right: 1px solid var(--nbp-border);
    padding-left: 1px;
  }
}

@container (min-width: 800px) {
  .nbp-Panel .nbp-section {
    grid-column: span 2;
  }

  .nbp-Panel .nbp-section.nbp-mod-logs {
    grid-column: span 4;
  }

  .nbp-Panel .nbp-section.nbp-mod-timeline {
    grid-column: span 6;
  }
}
`;var qn="open-sections";function Vn(n,e,t){let o=n.appendChild(document.createElement("div"));o.className=`nbp-Panel nbp-mod-${t}`,o.tabIndex=-1;let r=new ge(o),i=t!=="widget",s=_=>{let c=ee.filter(f=>m.sections.includes(f)!==(f===_));i&&Se(qn,c.join()),m.show(c)},l=()=>a(X.Provider,{value:r,children:[a("style",{children:Wn}),a(Gn,{feed:m,toggle:s,host:t})]}),u=()=>_n(o,()=>r.during(()=>Me(l(),o))),m=new be(e,o,u),d=i?ke(qn):null,p=t!=="sidebar";return m.show(ee.filter(_=>d?.includes(_)??(p||_!=="timeline"))),()=>{m.dispose(),Me(null,o),o.remove()}}var Vt=15e3,Ge=["summary","error","cells","groups","tasks","failures","jobs","bars","engines","actors","objects","logs","gpus","nodes"];function Jt({model:n,el:e}){let t=Math.random().toString(36).slice(2),o=new Map,r=0,[i,s]=[Date.now(),0],l=()=>Object.fromEntries(Ge.map(f=>[f,n.get(f)??void 0])),u=f=>{i=Date.now(),f.view===t&&(o.get(f.number)?.(f.answer),o.delete(f.number))},m={queues:!0,async ask(f){let v=++r;s=o.size>0?s:Date.now();let b=await new Promise(g=>{o.set(v,g),n.send({view:t,number:v,request:f})});return f.ask==="update"?l():b},subscribe(f){let v=!1,b=()=>{i=Date.now(),v||(v=!0,queueMicrotask(()=>{v=!1,f(l())}))},g=setInterval(()=>{if(o.size>0&&Date.now()-Math.max(i,s)>Vt){let h=new Date(i).toLocaleTimeString();f({error:`No word from the kernel since ${h}. It has ended, or it is too busy to answer.`})}},1e3);return Ge.forEach(h=>n.on(`change:${h}`,b)),b(),()=>{clearInterval(g),Ge.forEach(h=>n.off(`change:${h}`,b))}}};"nbparallel"in document.body.dataset&&(m.reveal=f=>e.dispatchEvent(new CustomEvent(Ye,{bubbles:!0,detail:f})));let d=f=>{try{n.send({view:t,...f})}catch{}};n.on("msg:custom",u),d({});let p=e.appendChild(document.createElement("style")),_=`.${CSS.escape(String(n.get("_summary_class")))}`;p.textContent=`${_} { display: none !important } .jp-OutputArea-child:has(${_}) { display: none }`;let c=Vn(e,m,"widget");return()=>{c(),p.remove(),n.off("msg:custom",u),d({closed:!0})}}var Uo={render:Jt};export{Uo as default};
